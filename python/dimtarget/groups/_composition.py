"""The share of each class in a group."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import ArrayLike, NDArray

from dimtarget._core import groups as _core
from dimtarget.groups._arguments import Names, PerClass, Reals, choose, core_prior, per_pair
from dimtarget.groups._evidence import Evidence, as_evidence, core_evidence, core_held_out
from dimtarget.groups._layout import Layout


@dataclass(frozen=True, eq=False)
class Estimator:
    """A method of estimating shares, with its settings. One that the method would ignore is an error.

    Parameters
    ----------
    method
        "em" (maximum likelihood), "cc" (classify and count), "pcc" (the mean posterior), or "acc" and "pacc"
        (those two with their bias removed). For `from_measurements` with two classes, also "mean_matching",
        "moment_matching", "count_mean", "count_mode", "count_flat" and "count_gaussian".
    confusion
        For "acc": as in `from_labels`, for the decisions made under the same prior.
    held_out
        For "acc" and "pacc": the evidence and the true class names of objects not used in training.
    cycles
        For "pacc": each further cycle takes the last estimate as the prior.
    shrink
        Move an unbiased estimate toward the prior by the amount that gives the least mean-square error.
    concentration
        For `shrink`: as in `recognize`. For "em": add this many objects, shared out by the prior.
    """

    method: str
    _: KW_ONLY
    confusion: ArrayLike | None = None
    held_out: tuple[Evidence | ArrayLike, ArrayLike] | None = None
    cycles: int = 1
    shrink: bool = False
    concentration: float | None = None

    def __post_init__(self) -> None:
        choose(_core.Method, self.method, "method")


@dataclass(frozen=True, eq=False)
class Composition:
    """Estimated shares, as (classes,) for one group or (groups, classes).

    Attributes
    ----------
    shares
        Non-negative, with sum 1. An empty group gets the prior.
    raw
        The estimate before that constraint. The adjusted methods are unbiased only here.
    variance
        Of `raw`, in a group with these shares. After shrinking, and for "count_mean" and "count_gaussian",
        the mean-square error. None for the methods that have neither.
    classes, groups
        The names along each axis; `groups` is None for one group.
    """

    shares: Reals
    raw: Reals
    variance: Reals | None
    classes: Names
    groups: NDArray[Any] | None


def composition(
    evidence: Evidence | ArrayLike,
    estimator: Estimator | str = "em",
    *,
    prior: PerClass | None = None,
    prior_by_size: Mapping[int, PerClass] | None = None,
    group: ArrayLike | None = None,
    threads: int | None = None,
) -> Composition:
    """Estimate the share of each column of the evidence in each group.

    `estimator` is an `Estimator` or the name of its method. The other arguments are those of `recognize`.
    """
    evidence = as_evidence(evidence, prior)
    layout = Layout(evidence, group)
    result = _core.composition(
        core_evidence(evidence),
        core_estimator(estimator, evidence.classes),
        core_prior(evidence.classes, prior, prior_by_size),
        layout.grouping,
        threads,
    )
    shares, raw, variance = map(layout.of_groups, (result.shares, result.raw, result.variance))
    return Composition(shares, raw, variance, evidence.classes, layout.names)


def core_estimator(given: Estimator | str, classes: Names) -> _core.Estimator:
    estimator = given if isinstance(given, Estimator) else Estimator(given)
    return _core.Estimator(
        _core.Method[estimator.method],
        None if estimator.confusion is None else per_pair(estimator.confusion, classes, classes, "confusion"),
        None if estimator.held_out is None else _held_out(*estimator.held_out, classes),
        estimator.cycles,
        estimator.shrink,
        estimator.concentration,
    )


def _held_out(given: Evidence | ArrayLike, truth: ArrayLike, classes: Names) -> _core.HeldOut:
    evidence = as_evidence(given)
    if evidence.classes != classes:
        raise ValueError(f"held_out has the classes {list(evidence.classes)}, not {list(classes)}")
    return core_held_out(evidence, truth)
