"""From data back to a doubly stochastic model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_values
from dimtarget._core import fields as _core
from dimtarget.fields._generate import Additive
from dimtarget.fields._hidden import CorrelationMaps, correlation_maps, segment

_OPTIONS = _core.IDENTIFY


class Parameters(NamedTuple):
    """As `doubly_stochastic` means them."""

    rho: float
    hidden_rho: float
    spread: float
    variance: float


@dataclass(frozen=True, eq=False)
class Fit:
    """The model of a sequence, or of an image along one axis.

    Attributes
    ----------
    rho, hidden_rho, spread, variance, mean
        As `doubly_stochastic` means them; `model` holds them as its keywords.
    errors
        Standard errors: infinite for what the data cannot tell, and None if only `hidden_rho` was sought.
    family, deviance
        Whose likelihood gave the fit, and -2 log of it.
    additive
        The published model's own fit.
    plain
        The correlation does not vary measurably, so `spread` and `hidden_rho` are 0.
    converged, report, trace
        How the search ended, and that family's `hidden_rho` after each step.
    """

    rho: float
    hidden_rho: float
    spread: float
    variance: float
    mean: float
    errors: Parameters | None
    family: Literal["tanh", "additive"]
    deviance: float
    additive: Additive
    plain: bool
    converged: bool
    report: str
    trace: list[float] = field(repr=False)

    @property
    def model(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*Parameters._fields, "mean")}


@dataclass(frozen=True, eq=False)
class ImageFit:
    """The model of an image. `rho`, `hidden_rho` and `spread` have a value for each of the two `axes`."""

    rho: tuple[float, float]
    hidden_rho: tuple[float, float]
    spread: tuple[float, float]
    variance: float
    mean: float
    axes: tuple[Fit, Fit] = field(repr=False)
    image: NDArray[Any] = field(repr=False)

    @property
    def model(self) -> dict[str, Any]:
        """The keywords for `doubly_stochastic`."""
        return {name: getattr(self, name) for name in (*Parameters._fields, "mean")}

    @property
    def converged(self) -> bool:
        return all(axis.converged for axis in self.axes)

    @cached_property
    def maps(self) -> CorrelationMaps:
        """The local correlations under the default prior of `correlation_maps`, solved on first use."""
        return correlation_maps(self.image)

    def segments(self, classes: int = 2) -> NDArray[np.uint8]:
        """Classes of pixels by their local correlation, from the roughest up."""
        return segment(self.maps.rho.mean(axis=0), classes=classes)


def identify(
    data: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    method: Literal["likelihood", "em", "published", "published_sign"] = _OPTIONS["method"],
    family: Literal["best", "tanh", "additive"] = _OPTIONS["family"],
    known: Additive | None = None,
    start: float = _OPTIONS["start"],
    max_iterations: int = _OPTIONS["max_iterations"],
) -> Any:
    """Fit a doubly stochastic model. A sequence gives a `Fit`, and an image an `ImageFit`.

    Parameters
    ----------
    data
        Not constant, with at least 32 samples along each axis.
    mask
        True where samples are to be ignored. So are NaN, infinity and the masked values of a masked array.
    method
        The others seek only `hidden_rho` of the additive model, and only in a sequence. "em" is consistent
        but slow. Both published methods are inconsistent: they end near 1 whatever the truth.
    family
        Whose likelihood to maximise: the generator's model, the published one, or the likelier of the two.
    known
        Fixes `rho`, `innovation_variance` and `spread**2 * (1 - hidden_rho**2)`, so that only `hidden_rho`
        is sought. Without it, the other methods take those three from the likelihood.
    start
        The first `hidden_rho` of the other methods.
    """
    values = as_values(data, "data")
    if mask is not None:
        if np.shape(mask) != values.shape:
            raise ValueError(f"mask has shape {np.shape(mask)}, but the data has {values.shape}")
        values = np.where(np.asarray(mask, bool), np.nan, values)
    options = {
        "method": method,
        "family": family,
        "known": known,
        "start": start,
        "max_iterations": max_iterations,
    }
    if values.ndim == 1:
        return _fit(**_core.identify(values, options))
    if values.ndim != 2:
        raise ValueError(f"data must be a sequence or a 2-D image, but its shape is {values.shape}")
    down, along = (_fit(**_core.identify_axis(values, axis, options)) for axis in (0, 1))
    return ImageFit(
        (down.rho, along.rho),
        (down.hidden_rho, along.hidden_rho),
        (down.spread, along.spread),
        (down.variance + along.variance) / 2,
        (down.mean + along.mean) / 2,
        (down, along),
        values.copy(),
    )


def to_tanh(model: Additive) -> Parameters:
    """The generator's model whose local correlation has the same mean, deviation and lag-1 correlation."""
    return Parameters(**_core.to_tanh(model))


def _fit(parameters: Any, errors: Any, additive: Any, **rest: Any) -> Fit:
    standard_errors = None if errors is None else Parameters(**errors)
    return Fit(**parameters, errors=standard_errors, additive=Additive(**additive), **rest)
