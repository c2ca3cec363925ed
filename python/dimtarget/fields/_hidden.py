"""Estimates of the hidden correlation. Each takes off `mean` first, by default the data's own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_values
from dimtarget._core import fields as _core
from dimtarget.fields._arguments import PerAxis, per_axis
from dimtarget.fields._generate import Additive

_PRIOR, _MAP = _core.PRIOR, _core.MAP


class Posterior(NamedTuple):
    """For the step from sample i to i + 1: the most probable correlation, and the variance of its error."""

    rho: NDArray[np.float64]
    variance: NDArray[np.float64]


class Filtered(NamedTuple):
    """For the step from sample i to i + 1: the correlation, the prediction's error and its expected variance.

    `deviance` is -2 log likelihood, given the first sample.
    """

    rho: NDArray[np.float64]
    error: NDArray[np.float64]
    variance: NDArray[np.float64]
    deviance: float


class FilteredImage(NamedTuple):
    """For each pixel: the correlation along each axis, the prediction's error and its expected variance."""

    rho: NDArray[np.float32]
    error: NDArray[np.float32]
    variance: NDArray[np.float32]


class CorrelationMaps(NamedTuple):
    """`rho[k]` is the local correlation along axis k. `converged` says whether every solve did."""

    rho: NDArray[np.float32]
    iterations: list[int]
    converged: bool


def posterior(sequence: ArrayLike, model: Additive, *, mean: float | None = None) -> Posterior:
    """The MAP estimate of the local correlation from the whole sequence, by the Thomas algorithm."""
    return Posterior(**_core.posterior(as_values(sequence, "sequence", 1), model, mean))


def kalman(
    sequence: ArrayLike, model: Additive, *, noise_variance: float = 0, mean: float | None = None
) -> Filtered:
    """Predict each sample from those before. With observation noise, this is the extended Kalman filter."""
    return Filtered(**_core.kalman(as_values(sequence, "sequence", 1), model, noise_variance, mean))


def correlation_maps(
    image: ArrayLike,
    *,
    rho: PerAxis | None = None,
    hidden_rho: float = _PRIOR["hidden_rho"],
    spread: float = _PRIOR["spread"],
    mean: float | None = None,
    innovation_variance: float | None = None,
    rounds: int = _MAP["rounds"],
    max_iterations: int = _MAP["max_iterations"],
    preconditioned: bool = _MAP["preconditioned"],
    threads: int | None = None,
) -> CorrelationMaps:
    """The MAP estimate of an image's local correlations, within +-0.98, by conjugate gradients.

    Parameters
    ----------
    rho, hidden_rho, spread
        The prior, as in `Additive`. By default `rho` is the image's correlation of neighbours.
    innovation_variance
        Of the 1-D process along a line. By default it is measured in a 15 x 15 window.
    rounds, max_iterations
        Each round solves along rows and then down columns, to a relative residual of 1e-6.
    """
    options = {
        "rounds": rounds,
        "innovation_variance": innovation_variance,
        "max_iterations": max_iterations,
        "preconditioned": preconditioned,
    }
    prior = as_prior(rho, hidden_rho, spread, mean)
    return CorrelationMaps(**_core.correlation_maps(as_values(image, "image", 2), prior, options, threads))


def kalman_image(
    image: ArrayLike,
    *,
    rho: PerAxis | None = None,
    hidden_rho: float = _PRIOR["hidden_rho"],
    spread: float = _PRIOR["spread"],
    mean: float | None = None,
) -> FilteredImage:
    """The extended Kalman filter in raster order. The prior is as for `correlation_maps`."""
    prior = as_prior(rho, hidden_rho, spread, mean)
    return FilteredImage(**_core.kalman_image(as_values(image, "image", 2), prior))


def segment(values: ArrayLike, *, classes: int = 2) -> NDArray[np.uint8]:
    """Label each value by k-means, numbering up to 32 classes from the lowest values up."""
    return _core.segment(as_values(values, "values"), classes)


def as_prior(rho: PerAxis | None, hidden_rho: float, spread: float, mean: float | None) -> dict[str, Any]:
    return {
        "rho": None if rho is None else per_axis(rho),
        "hidden_rho": hidden_rho,
        "spread": spread,
        "mean": mean,
    }
