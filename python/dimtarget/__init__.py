"""Finds faint, small targets in cluttered images and video at a set false-alarm rate."""

import importlib
from typing import TYPE_CHECKING, Any

from dimtarget._array_search import score_map
from dimtarget._calibration import Calibration
from dimtarget._core import __version__
from dimtarget._detect import calibrate, detect
from dimtarget._detector import Detector
from dimtarget._models import load
from dimtarget._results import Flag, Summary, track_table

if TYPE_CHECKING:
    from dimtarget import (
        batch,
        diagnostics,
        evaluation,
        experiments,
        fields,
        filters,
        groups,
        io,
        plot,
        predictors,
        report,
        simd,
        theory,
        thresholds,
    )
    from dimtarget._verifier import Verifier
    from dimtarget.evaluation import evaluate

__all__ = [
    "Calibration",
    "Detector",
    "Flag",
    "Summary",
    "Verifier",
    "__version__",
    "batch",
    "calibrate",
    "detect",
    "diagnostics",
    "evaluate",
    "evaluation",
    "experiments",
    "fields",
    "filters",
    "groups",
    "io",
    "load",
    "plot",
    "predictors",
    "report",
    "score_map",
    "simd",
    "theory",
    "thresholds",
    "track_table",
]

# These names, and the submodules, load on first use, so that `import dimtarget` costs no more than NumPy.
_HOMES = {
    "evaluate": "evaluation",
    "Verifier": "_verifier",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dimtarget' has no attribute {name!r}")
    module = importlib.import_module(f"dimtarget.{_HOMES.get(name, name)}")
    return getattr(module, name) if name in _HOMES else module


def __dir__() -> list[str]:
    return __all__
