"""Tables of how many objects of each class a group holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from dimtarget._core import groups as _core
from dimtarget.groups._arguments import Names, PerClass, Reals, as_reals, core_prior
from dimtarget.groups._evidence import Evidence, as_evidence, core_evidence
from dimtarget.groups._layout import require_one_group


@dataclass(frozen=True, eq=False)
class CountTable:
    """Compositions with their probabilities.

    Attributes
    ----------
    counts
        (rows, classes).
    probability
        (rows,).
    classes
        The names of the columns, if they are known.
    """

    counts: NDArray[np.intp]
    probability: Reals
    classes: Names | None = None


Formations: TypeAlias = CountTable | Mapping[tuple[int, ...], float]


def arrivals(rates: Mapping[tuple[int, ...], float], *, max_size: int) -> CountTable:
    """The `formations` that result when units arrive independently.

    Parameters
    ----------
    rates
        The mean of the Poisson number of each unit in a group. `{(3, 0): 0.2, (0, 1): 1.5}` says that the
        first class comes in threes and the second singly.
    max_size
        The largest group to list.
    """
    table = _core.arrivals(core_table(rates, "rates"), max_size)
    return CountTable(table.counts, table.weights)


def counts_from_sum(evidence: Evidence, *, prior: PerClass | None = None) -> CountTable:
    """The posterior over the counts of two independent classes, given only the sum of the measurements.

    `evidence` is one group from `from_measurements`. Row k has k objects of the first class.
    """
    evidence = as_evidence(evidence)
    require_one_group(evidence)
    table = _core.counts_from_sum(core_evidence(evidence), core_prior(evidence.classes, prior, None))
    return CountTable(table.counts, table.weights, evidence.classes)


def core_table(table: Formations, name: str) -> _core.CountTable:
    rows, weights = (
        (table.counts, table.probability)
        if isinstance(table, CountTable)
        else (list(table), list(table.values()))
    )
    if len({np.shape(row) for row in rows}) > 1:
        raise ValueError(f"each row of {name} must have one count for each class")
    counts = np.asarray(rows)
    if counts.size and counts.dtype.kind not in "iu":
        raise TypeError(f"the counts in {name} must be integers, not {counts.dtype}")
    return _core.CountTable(counts, as_reals(weights, name))
