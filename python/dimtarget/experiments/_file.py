"""Reading and checking experiment files."""

import itertools
import math
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dimtarget.experiments import _adaptation, _detection, _groups, _learning
from dimtarget.experiments._study import Options, Study, require_known
from dimtarget.io import StrPath, read_text

FORMAT_VERSION = 1
MAX_TRIALS = 1_000_000
_MAX_CELLS = 10_000
_MAX_BYTES = 2**20
_SHIPPED = Path(__file__).with_name("shipped")
_KEYS = {
    "version": int,
    "study": str,
    "title": str,
    "paper": str,
    "seeds": int,
    "options": dict,
    "grid": dict,
    "methods": dict,
}
_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a finite number",
    str: "text in quotes",
    list: "a list, such as [1, 2]",
    dict: "a table",
}
STUDIES = {
    "scenes": _detection.SCENES,
    "data": _detection.DATA,
    "prediction": _adaptation.PREDICTION,
    "threshold": _adaptation.THRESHOLD,
    "identification": _adaptation.IDENTIFICATION,
    "denoising": _learning.DENOISING,
    "stopping": _learning.STOPPING,
    "residuals": _learning.RESIDUALS,
    "groups": _groups.GROUPS,
}


@dataclass(frozen=True)
class Experiment:
    """A checked experiment file. The fields are its keys; paths among them count from `path`'s folder."""

    path: Path
    study: str
    title: str
    paper: str
    seeds: int
    options: Options
    grid: dict[str, list[Any]]
    methods: dict[str, Options]

    def cells(self) -> Iterator[tuple[Options, str]]:
        """Each combination of the grid's values, with each method's name."""
        for *values, method in itertools.product(*self.grid.values(), self.methods):
            yield dict(zip(self.grid, values, strict=True)), method

    def settings(self, *layers: Options) -> Options:
        """The study's defaults, then `options`, then each layer."""
        study = STUDIES[self.study]
        merged = {
            name: value
            for layer in (study.defaults(), self.options, *layers)
            for name, value in layer.items()
        }
        paths = (name for name in merged if study.options[name] is Path)
        return merged | {
            name: self.path.absolute().parent / Path(merged[name]).expanduser() for name in paths
        }

    def inputs(self) -> set[Path]:
        """The file itself, and the files and folders that it names."""
        values = (self.settings(case, self.methods[method]).values() for case, method in self.cells())
        return {self.path, *(value for value in itertools.chain(*values) if isinstance(value, Path))}


def shipped() -> list[str]:
    """The names of the experiments that come with the package."""
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load(source: StrPath) -> Experiment:
    """Read a TOML file, or a shipped experiment by name. A fault raises `ValueError` and is named."""
    path = Path(source)
    if not path.is_file() and str(source) == path.stem:
        require_known(path.stem, shipped(), "experiment")
        path = _SHIPPED / f"{source}.toml"
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"an experiment file holds at most {_MAX_BYTES:,} bytes")
        return _checked(path, tomllib.loads(read_text(path)))
    except RecursionError:
        raise ValueError(f"{path}: lists or tables are nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _checked(path: Path, content: dict[str, Any]) -> Experiment:
    _require_kind("version", version := content.get("version", FORMAT_VERSION), int)
    if version != FORMAT_VERSION:
        raise ValueError(f"version is {version}, but this dimtarget reads version {FORMAT_VERSION}")
    for key, value in content.items():
        require_known(key, _KEYS, "key")
        _require_kind(key, value, _KEYS[key])
    if missing := {"version", "study"}.difference(content):
        raise ValueError(f"{' and '.join(sorted(missing))} must be given, above the first table")
    require_known(content["study"], STUDIES, "study")
    if content["study"] == "data" and "seeds" in content:
        raise ValueError("the study 'data' repeats over its files, and takes no seeds")
    del content["version"]
    given: dict[str, Any] = {
        "title": path.stem,
        "paper": "",
        "seeds": 10,
        "options": {},
        "grid": {},
    } | content
    given["methods"] = content.get("methods") or {"default": {}}
    experiment = Experiment(path, **given)
    _check_tables(experiment, STUDIES[experiment.study])
    if not 1 <= experiment.seeds <= MAX_TRIALS:
        raise ValueError(f"seeds must be from 1 to {MAX_TRIALS:,}, not {experiment.seeds}")
    if math.prod(map(len, experiment.grid.values())) * len(experiment.methods) > _MAX_CELLS:
        raise ValueError(f"the grid and the methods make more than {_MAX_CELLS:,} combinations")
    return experiment


def _check_tables(experiment: Experiment, study: Study) -> None:
    for name, value in experiment.options.items():
        _check_option(study, "[options]", name, value)
    for name, values in experiment.grid.items():
        require_known(name, study.options, "option in [grid]:")
        _require_kind(f"{name} in [grid]", values, list)
        if set(Counter(map(repr, values)).values()) != {1}:
            raise ValueError(f"{name} in [grid] needs one or more values, each once")
        for value in values:
            _check_option(study, "[grid]", name, value)
    for method, options in experiment.methods.items():
        _require_kind(f"{method} in [methods]", options, dict)
        for name, value in options.items():
            _check_option(study, f"[methods.{method}]", name, value)
            if name in experiment.grid:
                raise ValueError(f"{name} is set both in [grid] and in [methods.{method}]")


def _check_option(study: Study, table: str, name: str, value: object) -> None:
    if name in _KEYS:
        raise ValueError(f"{name} belongs above the first table, not in {table}")
    require_known(name, study.options, f"option in {table}:")
    rule = study.options[name]
    if isinstance(rule, tuple):
        require_known(value, rule, f"{name} in {table}:")
    elif rule is not object:
        kind = rule if isinstance(rule, type) else type(rule)
        _require_kind(f"{name} in {table}", value, str if kind is Path else kind)


def _require_kind(name: str, value: Any, kind: type) -> None:
    fits = type(value) in (int, float) and abs(value) < 1e308 if kind is float else type(value) is kind
    if not fits:
        raise ValueError(f"{name} must be {_KINDS[kind]}, not {value!r:.60}")
