"""An experiment's table of means and confidence intervals."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

from dimtarget._core import __version__
from dimtarget.experiments._figure import draw
from dimtarget.experiments._file import FORMAT_VERSION, STUDIES, Experiment
from dimtarget.experiments._study import Ratio
from dimtarget.io import StrPath, atomic_write, protect_text


@dataclass(frozen=True, eq=False)
class Results:
    """What `run` measured. It prints as a Markdown table.

    Attributes
    ----------
    table
        A row for each case, method and measure: the grid's options, `method`, `measure`, `mean`, the 95%
        interval `low` to `high`, and the number of `trials`. One trial gives no interval, but NaN.
    """

    experiment: Experiment
    table: NDArray[np.void]

    def plot(self) -> Figure:
        """A panel for each measure, against the grid's first option, with the intervals."""
        return draw(self.experiment, self.table)

    def save(self, folder: StrPath) -> None:
        """Write results.csv, results.png, and the experiment and versions as results.json."""
        require_own_files(folder)
        text = io.StringIO()
        rows = ([protect_text(x) if isinstance(x, str) else x for x in row] for row in self.table.tolist())
        csv.writer(text).writerows([self.table.dtype.names or (), *rows])
        about = {"version": FORMAT_VERSION, "dimtarget": __version__, "experiment": asdict(self.experiment)}
        picture = io.BytesIO()
        self.plot().savefig(picture, format="png", dpi=120)
        for name, content in {
            "results.json": json.dumps(about, indent=2, default=str).encode(),  # first: it vouches for all
            "results.csv": text.getvalue().encode(),
            "results.png": picture.getvalue(),
        }.items():
            with atomic_write(Path(folder, name), inputs=self.experiment.inputs()) as stream:
                stream.write(content)

    def __str__(self) -> str:
        keys, measures = [*self.experiment.grid, "method"], STUDIES[self.experiment.study].measures
        rows = [[*keys, *measures]] + [
            [*(str(cell[0][key]) for key in keys), *map(_with_margin, cell)]
            for cell in self.table.reshape(-1, len(measures))
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def require_own_files(folder: StrPath) -> None:
    """The user named the folder, but not the files in it."""
    with suppress(OSError, ValueError, TypeError):
        if {"dimtarget", "experiment"} <= set(json.loads(Path(folder, "results.json").read_bytes())):
            return
    for path in (Path(folder, f"results.{suffix}") for suffix in ("json", "csv", "png")):
        if path.exists():
            raise ValueError(f"{path} is not dimtarget's and is not overwritten; choose another folder")


def summarise(experiment: Experiment, cells: Sequence[Sequence[Mapping[str, Ratio]]]) -> Results:
    rows = [
        (*case.values(), method, measure, *_interval([trial[measure] for trial in trials]), len(trials))
        for (case, method), trials in zip(experiment.cells(), cells, strict=True)
        for measure in STUDIES[experiment.study].measures
    ]
    columns = [
        np.array(column if all(isinstance(x, int | float) for x in column) else list(map(str, column)))
        for column in zip(*rows, strict=True)
    ]
    names = [*experiment.grid, "method", "measure", "mean", "low", "high", "trials"]
    dtype = np.dtype([(name, column.dtype) for name, column in zip(names, columns, strict=True)])
    return Results(experiment, np.asarray(np.rec.fromarrays(columns, dtype)))


def _interval(trials: Sequence[Ratio]) -> tuple[float, float, float]:
    """The pooled ratio and Student's 95% interval, from the scatter between trials.

    To first order the ratio's error is the mean of (total - ratio * base) over the mean base. With equal
    bases this is the usual interval of a mean.
    """
    totals, bases = np.array(trials, np.float64).T
    mean = totals.sum() / bases.sum() if bases.any() else math.nan
    if len(trials) < 2 or not math.isfinite(mean):
        return mean, math.nan, math.nan
    error = np.std(totals - mean * bases, ddof=1) / math.sqrt(len(trials)) / bases.mean()
    margin = stats.t.ppf(0.975, len(trials) - 1) * error
    return mean, mean - margin, mean + margin


def _with_margin(row: np.void) -> str:
    """The mean to the digits that its margin supports."""
    margin = row["high"] - row["mean"]
    if not margin > 1e-12 * abs(row["mean"]):
        return f"{row['mean']:.4g}"
    digits = max(1 - math.floor(math.log10(margin)), 0)
    return f"{row['mean']:.{digits}f} ± {margin:.{digits}f}"
