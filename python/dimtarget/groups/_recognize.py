"""The class of each object, judged together with the rest of its group."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._core import groups as _core
from dimtarget.groups._arguments import Names, PerClass, Reals, choose, core_prior, per_pair
from dimtarget.groups._composition import Estimator, core_estimator
from dimtarget.groups._counts import CountTable, Formations, core_table
from dimtarget.groups._evidence import Evidence, as_evidence, core_evidence
from dimtarget.groups._layout import Layout, require_one_group


@dataclass(frozen=True, eq=False)
class Recognition:
    """Decisions and probabilities. Fields of objects follow the evidence; those of groups follow `groups`.

    Attributes
    ----------
    labels
        For each object, the name of the class of least expected cost.
    risk
        That cost; without a cost matrix, the probability of error.
    posterior, type_posterior
        For each object, the probability of each class, and of each column of the evidence.
    counts
        For each group, how often each label was given.
    composition
        For each group, the expected share of each class. An empty group gets the prior.
    log_evidence
        For each group, the log-probability of its data. None unless the rule is "bayes" or "leave_one_out".
    exact
        For each group, whether exact Bayes was used.
    classes, groups
        The names along those axes. For one group, `groups` is None and there is no such axis.
    """

    labels: NDArray[Any]
    risk: Reals
    posterior: Reals
    type_posterior: Reals
    counts: NDArray[np.intp]
    composition: Reals
    log_evidence: Reals | float | None
    exact: NDArray[np.bool_] | np.bool_
    classes: Names
    groups: NDArray[Any] | None


def recognize(
    evidence: Evidence | ArrayLike,
    *,
    prior: PerClass | None = None,
    prior_by_size: Mapping[int, PerClass] | None = None,
    concentration: float | None = None,
    formations: Formations | None = None,
    cost: ArrayLike | None = None,
    rule: str = "bayes",
    estimator: Estimator | str | None = None,
    group: ArrayLike | None = None,
    threads: int | None = None,
) -> Recognition:
    """Classify the objects of one group or of many.

    Without `concentration` or `formations` each object is judged alone, which is optimal if classes are
    independent.

    Parameters
    ----------
    evidence
        An `Evidence`, or log-likelihoods as (objects, classes) or (groups, objects, classes).
    prior
        The share of each class in the population, in order or by name. By default the training prior of the
        evidence, or else equal shares.
    prior_by_size
        Replaces `prior` in groups of the listed sizes.
    concentration
        Each group draws its shares from Dirichlet(concentration * prior), so the classes of two members have
        correlation 1 / (concentration + 1). See `fit_concentration`.
    formations
        The only compositions that occur, as `{counts: weight}` or from `arrivals`. Replaces the three above.
    cost
        A row for each column of the evidence and a column for each answer. By default each error costs 1.
    rule
        "bayes" is exact, but with a concentration it gives way to "leave_one_out" beyond a million states.
        "plug_in", "soft_removal" and "hard_removal" are the published adaptive rules.
    estimator
        For "plug_in": the estimate of the shares that serves as the prior.
    group
        The name or number of each object's group.
    threads
        All cores by default. Results do not depend on it.
    """
    evidence = as_evidence(evidence, prior)
    layout = Layout(evidence, group)
    types = evidence.classes
    classes, type_class = _join_types(types)
    options = _core.RecognitionOptions(
        core_prior(types, prior, prior_by_size),
        concentration,
        None if formations is None else core_table(formations, "formations"),
        choose(_core.Rule, rule, "rule"),
        None if estimator is None else core_estimator(estimator, types),
        type_class,
        None if cost is None else per_pair(cost, types, classes, "cost"),
        threads,
    )
    result = _core.recognize(core_evidence(evidence), options, layout.grouping)
    names = np.array(classes, dtype=None if len(set(map(type, classes))) == 1 else object)
    return Recognition(
        labels=layout.of_objects(names[result.labels]),
        risk=layout.of_objects(result.risk),
        posterior=layout.of_objects(result.posterior),
        type_posterior=layout.of_objects(result.type_posterior),
        counts=layout.of_groups(result.counts),
        composition=layout.of_groups(result.composition),
        log_evidence=layout.of_groups(result.log_evidence),
        exact=layout.of_groups(result.exact),
        classes=classes,
        groups=layout.names,
    )


def possible_counts(
    evidence: Evidence | ArrayLike,
    *,
    prior: PerClass | None = None,
    concentration: float | None = None,
    formations: Formations | None = None,
) -> CountTable:
    """The exact posterior over the class counts of one group, most probable first; see `recognize`."""
    evidence = as_evidence(evidence, prior)
    require_one_group(evidence)
    classes, type_class = _join_types(evidence.classes)
    options = _core.RecognitionOptions(
        core_prior(evidence.classes, prior, None),
        concentration,
        None if formations is None else core_table(formations, "formations"),
        _core.Rule.bayes,
        None,
        type_class,
        None,
        None,
    )
    table = _core.possible_counts(core_evidence(evidence), options)
    return CountTable(table.counts, table.weights, classes)


def fit_concentration(
    evidence: Evidence | ArrayLike,
    *,
    prior: PerClass | None = None,
    prior_by_size: Mapping[int, PerClass] | None = None,
    group: ArrayLike | None = None,
    threads: int | None = None,
) -> float:
    """The concentration, among 2**-2, 2**-1 ... 2**10, under which past groups are most probable.

    It needs no labels. The arguments are those of `recognize`.
    """
    evidence = as_evidence(evidence, prior)
    return _core.fit_concentration(
        core_evidence(evidence),
        Layout(evidence, group).grouping,
        core_prior(evidence.classes, prior, prior_by_size),
        threads,
    )


def _join_types(types: Names) -> tuple[Names, list[int]]:
    classes = tuple(dict.fromkeys(types))
    return classes, [classes.index(name) for name in types]
