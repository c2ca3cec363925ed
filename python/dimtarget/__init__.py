"""Finds faint, small targets in cluttered images and video at a set false-alarm rate."""

import importlib
from typing import TYPE_CHECKING, Any

from dimtarget._calibration import Calibration
from dimtarget._core import __version__
from dimtarget._detect import calibrate, detect, score_map
from dimtarget._detector import Detector
from dimtarget._results import Flag, Summary, track_table

if TYPE_CHECKING:
    from dimtarget import diagnostics, fields, filters, groups, io, plot, predictors, simd, theory, thresholds
    from dimtarget._models import load
    from dimtarget.evaluation import evaluate

__all__ = [
    "Calibration",
    "Detector",
    "Flag",
    "Summary",
    "__version__",
    "calibrate",
    "detect",
    "diagnostics",
    "evaluate",
    "fields",
    "filters",
    "groups",
    "io",
    "load",
    "plot",
    "predictors",
    "score_map",
    "simd",
    "theory",
    "thresholds",
    "track_table",
]

# These names, and the submodules, load on first use, so that `import dimtarget` costs no more than NumPy.
_HOMES = {
    "evaluate": "evaluation",
    "load": "_models",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dimtarget' has no attribute {name!r}")
    module = importlib.import_module(f"dimtarget.{_HOMES.get(name, name)}")
    return getattr(module, name) if name in _HOMES else module


def __dir__() -> list[str]:
    return __all__
