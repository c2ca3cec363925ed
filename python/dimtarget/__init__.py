"""Finds faint, small targets in cluttered images and video at a set false-alarm rate."""

import importlib
from typing import TYPE_CHECKING, Any

from dimtarget._core import __version__

if TYPE_CHECKING:
    from dimtarget import filters, io, plot, simd
    from dimtarget.evaluation import evaluate

__all__ = [
    "__version__",
    "evaluate",
    "filters",
    "io",
    "plot",
    "simd",
]

# These names, and the submodules, load on first use, so that `import dimtarget` costs no more than NumPy.
_HOMES = {
    "evaluate": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dimtarget' has no attribute {name!r}")
    module = importlib.import_module(f"dimtarget.{_HOMES.get(name, name)}")
    return getattr(module, name) if name in _HOMES else module


def __dir__() -> list[str]:
    return __all__
