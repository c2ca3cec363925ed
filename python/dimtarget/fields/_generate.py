"""Generators of autoregressive and doubly stochastic fields."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_values
from dimtarget._core import fields as _core
from dimtarget.fields._arguments import PerAxis, Shape, as_seed, as_shape, per_axis

_AR, _DS = _core.AUTOREGRESSIVE, _core.DOUBLY_STOCHASTIC


@dataclass(frozen=True, eq=False)
class Field:
    """A doubly stochastic field with its hidden fields.

    Attributes
    ----------
    values
        The field.
    rho
        The local correlation. Beyond 1-D, `rho[k]` is that along axis k.
    mean, gain
        The local mean and deviation; None where they are constant.
    """

    values: NDArray[np.floating]
    rho: NDArray[np.floating]
    mean: NDArray[np.floating] | None = None
    gain: NDArray[np.floating] | None = None


@dataclass(frozen=True, kw_only=True)
class Additive:
    """The published 1-D model: `x[i + 1] = (rho + p[i]) * x[i] + innovation`.

    The hidden sequence p has the correlation `hidden_rho` and the deviation `spread`.
    """

    rho: float = _core.ADDITIVE["rho"]
    hidden_rho: float = _core.ADDITIVE["hidden_rho"]
    spread: float = _core.ADDITIVE["spread"]
    innovation_variance: float = _core.ADDITIVE["innovation_variance"]


def autoregressive(
    shape: Shape,
    *,
    rho: PerAxis = _AR["rho"][0],
    multiplicity: int = _AR["multiplicity"],
    mean: float = _AR["mean"],
    variance: float = _AR["variance"],
    seed: int = _AR["seed"],
    threads: int | None = None,
) -> NDArray[np.float32]:
    """A separable Gaussian field of any dimension, stationary from its first sample.

    Parameters
    ----------
    rho
        The correlation of neighbours, for all axes or for each.
    multiplicity
        From 1 to 8. Above 1, `rho` is a repeated root and the field is smoother: see `correlation`.
    """
    model = _model(rho=rho, multiplicity=multiplicity, mean=mean, variance=variance, seed=seed)
    return _core.autoregressive(as_shape(shape), model, threads)


def autoregressive_frames(
    shape: Shape, *, threads: int | None = None, **model: Any
) -> Iterator[NDArray[np.float32]]:
    """Endless frames of `shape`. Takes the options of `autoregressive`; time is axis 0."""
    stream = _core.AutoregressiveStream(as_shape(shape), _known(_model(**model), _AR))
    return (stream.next(threads) for _ in itertools.count())


def colour(
    white: ArrayLike,
    *,
    rho: PerAxis = _AR["rho"][0],
    multiplicity: int = _AR["multiplicity"],
    threads: int | None = None,
) -> NDArray[np.float32]:
    """Filter your own white noise as `autoregressive` does. Each axis shrinks by `multiplicity - 1`."""
    return _core.colour(as_values(white, "white"), _model(rho=rho, multiplicity=multiplicity), threads)


def correlation(count: int, *, rho: float, multiplicity: int = _AR["multiplicity"]) -> NDArray[np.float64]:
    """The correlation of `autoregressive` along one axis, at the lags 0 to `count - 1`."""
    return np.array(_core.correlation(rho, multiplicity, count))


def doubly_stochastic(
    shape: Shape,
    *,
    rho: PerAxis = _DS["rho"][0],
    spread: PerAxis = _DS["spread"][0],
    hidden_rho: PerAxis = _DS["hidden_rho"][0],
    mean: float = _DS["mean"],
    variance: float = _DS["variance"],
    mean_spread: float = _DS["mean_spread"],
    gain_spread: float = _DS["gain_spread"],
    seed: int = _DS["seed"],
    threads: int | None = None,
) -> Field:
    """A field whose correlation, mean and gain follow hidden autoregressive fields g of unit variance.

    Parameters
    ----------
    rho, spread
        The local correlation along each axis is `tanh(atanh(rho) + spread * g)`, so `rho` is its median.
    hidden_rho
        The correlation of neighbours in every hidden field.
    mean, mean_spread
        The local mean is `mean + mean_spread * g`.
    variance, gain_spread
        The local variance averages `variance`; the log of the local deviation varies by `gain_spread`.
    """
    model = _model(
        rho=rho,
        spread=spread,
        hidden_rho=hidden_rho,
        mean=mean,
        variance=variance,
        mean_spread=mean_spread,
        gain_spread=gain_spread,
        seed=seed,
    )
    return _field(**_core.doubly_stochastic(as_shape(shape), model, threads))


def doubly_stochastic_frames(shape: Shape, *, threads: int | None = None, **model: Any) -> Iterator[Field]:
    """Endless frames of `shape`. Takes the options of `doubly_stochastic`; time is axis 0."""
    stream = _core.DoublyStochasticStream(as_shape(shape), _known(_model(**model), _DS))
    return (_field(**stream.next(threads)) for _ in itertools.count())


def additive(length: int, model: Additive, *, limit: float | None = None, seed: int = 0) -> Field:
    """A sequence of the published model. Its correlation can leave (-1, 1) unless `limit` clips it."""
    return Field(**_core.additive(length, model, as_seed(seed), limit))


def _model(**options: Any) -> dict[str, Any]:
    for name in options.keys() & {"rho", "spread", "hidden_rho"}:
        options[name] = per_axis(options[name])
    if "seed" in options:
        options["seed"] = as_seed(options["seed"])
    return options


def _known(options: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    if unknown := options.keys() - defaults.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(defaults)}")
    return options


def _field(values: NDArray[Any], rho: NDArray[Any], mean: NDArray[Any], gain: NDArray[Any]) -> Field:
    return Field(values, rho[0] if len(rho) == 1 else rho, *(x if x.size else None for x in (mean, gain)))
