"""The classes of objects that come in groups, and the share of each class in a group."""

from dimtarget.groups._composition import Composition, Estimator, composition
from dimtarget.groups._counts import CountTable, arrivals, counts_from_sum
from dimtarget.groups._evidence import (
    Evidence,
    fit_temperature,
    from_classifier,
    from_labels,
    from_measurements,
    from_posteriors,
)
from dimtarget.groups._recognize import Recognition, fit_concentration, possible_counts, recognize

__all__ = [
    "Composition",
    "CountTable",
    "Estimator",
    "Evidence",
    "Recognition",
    "arrivals",
    "composition",
    "counts_from_sum",
    "fit_concentration",
    "fit_temperature",
    "from_classifier",
    "from_labels",
    "from_measurements",
    "from_posteriors",
    "possible_counts",
    "recognize",
]
