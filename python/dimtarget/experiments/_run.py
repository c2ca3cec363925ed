"""Running an experiment's trials."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from dimtarget import batch
from dimtarget.experiments._file import MAX_TRIALS, STUDIES, Experiment, load
from dimtarget.experiments._results import Results, require_own_files, summarise
from dimtarget.experiments._study import Options, Ratio
from dimtarget.io import StrPath

_Trial = Callable[[], dict[str, Ratio]]


def run(
    experiment: Experiment | StrPath,
    *,
    output: StrPath | None = None,
    executor: batch.Pool | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Results:
    """Run every case of the grid with every method and seed. All methods see the same random draws.

    Parameters
    ----------
    experiment
        A file, the name of a shipped experiment, or what `load` returned.
    output
        A folder for the table, the plot and a journal of finished trials. With it the same call resumes,
        and a changed file runs only its new trials.
    executor
        As for `batch.run`. The results do not depend on it.
    progress
        Called after each trial with the numbers done and in all.
    """
    if not isinstance(experiment, Experiment):
        experiment = load(experiment)
    cells = _plan(experiment)
    # Sample by sample, so that a faulty option shows at once.
    order = sorted(
        (turn, cell, name) for cell, trials in enumerate(cells) for turn, name in enumerate(trials)
    )
    tasks = {name: cells[cell][name] for _, cell, name in order}
    journal = None
    if output is not None:
        if Path(output).resolve() in map(Path.resolve, experiment.inputs()):
            raise ValueError(f"{output} is an input; choose another folder for the results")
        require_own_files(output)
        Path(output).mkdir(exist_ok=True)
        journal = Path(output, "trials.journal")

    measured = {}
    with closing(batch.stream(tasks, executor=executor, journal=journal)) as finished:
        for name, measures in finished:
            measured[name] = measures
            if progress:
                progress(len(measured), len(tasks))
    results = summarise(experiment, [[measured[name] for name in trials] for trials in cells])
    if output is not None:
        results.save(output)
    return results


def _plan(experiment: Experiment) -> list[dict[str, _Trial]]:
    """The trials of each cell, by name."""
    cells, count = [], 0
    study = STUDIES[experiment.study]
    samples_of: dict[tuple[Any, ...], Mapping[str, Any]] = {}  # truth is read once for all methods
    for case, method in experiment.cells():
        options = experiment.settings(case, experiment.methods[method])
        source = tuple(options.get(name) for name in study.sampled_by)
        if source not in samples_of:
            samples_of[source] = study.samples(options, experiment.seeds)
        if (count := count + len(samples_of[source])) > MAX_TRIALS:
            raise ValueError(f"{experiment.path}: there are more than {MAX_TRIALS:,} trials")
        cell = ", ".join([f"method {method!r}", *(f"{key} = {value!r}" for key, value in case.items())])
        cells.append((cell, options, samples_of[source]))
    return [_trials(experiment.study, *cell) for cell in cells]


def _trials(study: str, cell: str, options: Options, samples: Mapping[str, Any]) -> dict[str, _Trial]:
    named = {f"{cell}, {label}": sample for label, sample in samples.items()}
    return {name: partial(_trial, study, name, sample, options) for name, sample in named.items()}


def _trial(study: str, name: str, sample: object, options: Options) -> dict[str, Ratio]:
    try:
        measures = STUDIES[study].trial(sample, options)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name}: {error}") from error
    return {key: x if isinstance(x, Ratio) else Ratio(float(x), 1) for key, x in measures.items()}
