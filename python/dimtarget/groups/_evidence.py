"""What is known of each object, from the forms in which users have it."""

import copy
import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._core import groups as _core
from dimtarget.groups._arguments import (
    Names,
    PerClass,
    Reals,
    as_names,
    as_reals,
    per_class,
    per_pair,
    positions,
)


@dataclass(frozen=True)
class _Source:
    """What the likelihoods came from, which some estimators need. Unused parts are empty."""

    training_prior: Reals | tuple[()] = ()
    labels: NDArray[np.intp] | tuple[()] = ()
    confusion: Reals | tuple[()] = ()
    measurements: tuple[Reals, Reals, Reals] | tuple[tuple[()], tuple[()], tuple[()]] = ((), (), ())


class Evidence:
    """The log-likelihood of each object under each class, with the names of the classes.

    Parameters
    ----------
    log_likelihood
        Natural logarithms, as (objects, classes) or (groups, objects, classes). `-inf` rules a class out.
    classes
        A name for each column; by default a data frame's columns, or 0, 1, 2 ... Columns that share a name
        are types of one class.
    """

    def __init__(self, log_likelihood: ArrayLike, *, classes: ArrayLike | None = None) -> None:
        self.log_likelihood: Reals = _as_table(log_likelihood, classes, "log_likelihood")
        self.classes: Names = as_names(classes, log_likelihood, self.log_likelihood.shape[-1])
        self._source = _Source()

    def __repr__(self) -> str:
        return f"<Evidence of shape {self.log_likelihood.shape} on the classes {list(self.classes)}>"

    def tempered(self, temperature: float) -> "Evidence":
        """The log-likelihoods divided by `temperature`; see `fit_temperature`."""
        result = copy.copy(self)
        result.log_likelihood = _core.tempered(self.log_likelihood, temperature)
        return result


class Classifier(Protocol):
    classes_: Any

    def predict_proba(self, features: Any, /) -> Any: ...


def from_posteriors(
    posterior: ArrayLike, *, training_prior: PerClass, classes: ArrayLike | None = None
) -> Evidence:
    """Evidence from a classifier's class probabilities.

    Parameters
    ----------
    posterior
        (objects, classes) or (groups, objects, classes), with rows that sum to 1. Floored at 1e-12.
    training_prior
        The share of each class in the training set, after any class weights. It is also the default prior.
    classes
        As for `Evidence`.
    """
    table = _as_table(posterior, classes, "posterior")
    names = as_names(classes, posterior, table.shape[-1])
    shares = per_class(training_prior, names, "training_prior")
    made = _core.from_posteriors(_as_rows(table), shares)
    return _wrap(made, table.shape[:-1], names, _Source(training_prior=shares))


def from_classifier(classifier: Classifier, features: Any, *, training_prior: PerClass) -> Evidence:
    """Evidence from a fitted scikit-learn classifier, with its class names; see `from_posteriors`."""
    # scikit-learn refuses to predict for no objects.
    posterior = classifier.predict_proba(features) if np.shape(features)[0] else []
    return from_posteriors(posterior, training_prior=training_prior, classes=classifier.classes_)


def from_labels(labels: ArrayLike, *, confusion: ArrayLike, classes: ArrayLike | None = None) -> Evidence:
    """Evidence from a classifier's hard decisions.

    Parameters
    ----------
    labels
        Class names, as (objects,) or (groups, objects).
    confusion
        A row for each true class and a column for each decision, as in scikit-learn. It holds counts, or
        rows that sum to 1.
    classes
        The names in the order of `confusion`; by default a data frame's columns, or 0, 1, 2 ...
    """
    names = as_names(classes, confusion, len(np.atleast_1d(confusion)))
    matrix = per_pair(confusion, names, names, "confusion")
    indices = positions(labels, names, "labels")
    made = _core.from_labels(indices.ravel(), matrix)
    return _wrap(made, indices.shape, names, _Source(labels=indices.ravel(), confusion=matrix))


def from_measurements(
    values: ArrayLike, *, means: PerClass, variances: PerClass, classes: ArrayLike | None = None
) -> Evidence:
    """Evidence from one number for each object, taken as normal within each class.

    Parameters
    ----------
    values
        (objects,) or (groups, objects).
    means, variances
        Of the value in each class.
    classes
        By default the keys of `means`, or 0, 1, 2 ...
    """
    if classes is None and hasattr(means, "keys"):
        classes = list(means.keys())
    names = as_names(classes, None, np.size(np.asarray(means if classes is None else classes)))
    reals = as_reals(values, "values")
    measurements = (
        reals.flatten(),
        per_class(means, names, "means"),
        per_class(variances, names, "variances"),
    )
    made = _core.from_measurements(_core.Measurements(*measurements))
    return _wrap(made, reals.shape, names, _Source(measurements=measurements))


def fit_temperature(
    evidence: Evidence | ArrayLike, truth: ArrayLike, *, prior: PerClass | None = None
) -> float:
    """The temperature, from 2**-6 to 2**16, that gives the least log-loss on held-out objects.

    Log-likelihoods summed over the dependent frames of a track are overconfident, and need one above 1.
    `truth` holds the objects' class names, and `prior` is their mix of classes, as in `recognize`.
    """
    evidence = as_evidence(evidence)
    shares = () if prior is None else per_class(prior, evidence.classes, "prior")
    return _core.fit_temperature(core_held_out(evidence, truth), shares)


def as_evidence(given: Evidence | ArrayLike, prior: PerClass | None = None) -> Evidence:
    if isinstance(given, Evidence):
        return given
    evidence = Evidence(given)
    if evidence.log_likelihood.shape == (0, 0) and prior is not None:  # only the prior knows the classes
        return Evidence(
            given, classes=list(prior.keys()) if hasattr(prior, "keys") else range(np.size(np.asarray(prior)))
        )
    if _are_probabilities(evidence.log_likelihood):
        raise ValueError(
            "these rows sum to 1 like probabilities, but log-likelihoods are needed: "
            "use from_posteriors, or Evidence(...) if they are logarithms"
        )
    return evidence


def core_evidence(evidence: Evidence) -> _core.Evidence:
    source = evidence._source
    return _core.Evidence(
        _as_rows(evidence.log_likelihood),
        source.training_prior,
        source.labels,
        source.confusion,
        _core.Measurements(*source.measurements),
    )


def core_held_out(evidence: Evidence, truth: ArrayLike) -> _core.HeldOut:
    return _core.HeldOut(core_evidence(evidence), positions(truth, evidence.classes, "truth").ravel())


def with_training_prior(made: _core.Evidence, classes: Names) -> Evidence:
    """Wrap what one of the core's classifiers gave for one list of objects."""
    return _wrap(made, made.log_likelihood.shape[:1], classes, _Source(np.array(made.training_prior)))


def _as_table(values: ArrayLike, classes: ArrayLike | None, name: str) -> Reals:
    table = as_reals(values, name)
    if table.shape == (0,):
        return table.reshape(0, 0 if classes is None else np.size(classes))
    if table.ndim not in (2, 3):
        raise ValueError(
            f"{name} must be (objects, classes) or (groups, objects, classes), not {table.shape}"
        )
    return table


def _as_rows(table: Reals) -> Reals:
    return table.reshape(math.prod(table.shape[:-1]), table.shape[-1])


def _wrap(made: _core.Evidence, shape: tuple[int, ...], classes: Names, source: _Source) -> Evidence:
    if len(shape) not in (1, 2):
        raise ValueError(f"the objects must come as (objects,) or (groups, objects), not {shape}")
    evidence = Evidence(made.log_likelihood.reshape(*shape, len(classes)), classes=classes)
    evidence._source = source
    return evidence


def _are_probabilities(table: Reals) -> bool:
    if table.size == 0 or not (table.min() >= 0 and table.max() <= 1):
        return False
    return table.shape[-1] > 1 and np.allclose(table.sum(axis=-1), 1, atol=0.02)
