"""How well a clutter predictor does: what it leaves of targets, and what its residual looks like."""

from dimtarget.diagnostics._compare import Comparison, compare
from dimtarget.diagnostics._contrast import background_suppression, scnr, scnr_gain
from dimtarget.diagnostics._residual_tests import Outcome, friedman, jarque_bera, kendall, whiteness

__all__ = [
    "Comparison",
    "Outcome",
    "background_suppression",
    "compare",
    "friedman",
    "jarque_bera",
    "kendall",
    "scnr",
    "scnr_gain",
    "whiteness",
]
