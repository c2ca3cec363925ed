"""The predictors of Vasiliev and Krasheninnikov (1995) and Dementiev (2019).

A pixel's neighbours are the square of side `2 * radius + 1` around it, mirrored at the borders.
`memory`, from 0 to below 1, is the weight that a frame keeps when the next one comes.
"""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_values
from dimtarget._core import predictors as _core
from dimtarget._resumable import Resumable
from dimtarget.fields._arguments import PerAxis, per_axis
from dimtarget.fields._hidden import as_prior
from dimtarget.predictors._base import Predictor

_TILE, _SEGMENT = _core.TileLeastSquares.defaults, _core.PerSegment.defaults
_GRADIENT, _HIDDEN = _core.PseudoGradient.defaults, _core.DoublyStochastic.defaults
_CHANNEL = _core.TrainingChannel.defaults


class Fixed(Resumable, Predictor):
    """Predicts each pixel as the correlation of `weights`, which have odd sides, with the frame."""

    def __init__(self, weights: ArrayLike) -> None:
        self._start(_core.Fixed, weights=as_values(weights, "weights", 2))


class KnownCovariance(Resumable, Predictor):
    """The best linear prediction from the neighbours in this frame and in earlier ones.

    Parameters
    ----------
    covariance
        Of shape (frames, 4 * radius + 1, 4 * radius + 1), or 2-D for one frame; up to 8 frames and a radius
        of 5. Element (k, 2 * radius + i, 2 * radius + j) is the covariance of a pixel with the one i rows
        down and j columns across, k frames earlier. Noise is included.
    mean
        By default each frame's own.
    """

    def __init__(self, covariance: ArrayLike, *, mean: float | None = None) -> None:
        table = np.array(as_values(covariance, "covariance"), ndmin=3)
        self._start(_core.KnownCovariance, covariance=table, mean=mean)

    @classmethod
    def autoregressive(
        cls,
        rho: PerAxis,
        *,
        noise_variance: float = 0,
        radius: int = 1,
        frames: int = 1,
        frame_rho: float = 0,
        mean: float | None = None,
    ) -> Self:
        """For a separable field in white noise, whose variance is given as a share of the field's."""
        return cls(
            _core.separable_covariance(per_axis(rho), noise_variance, radius, frames, frame_rho), mean=mean
        )


class TileLeastSquares(Resumable, Predictor):
    """Least squares in tiles of about `tile` pixels a side, on opposite neighbours averaged in pairs.

    The weights sum to 1, so an offset changes nothing. `radius` is from 1 to 3.
    """

    def __init__(
        self, *, radius: int = _TILE["radius"], tile: int = _TILE["tile"], memory: float = _TILE["memory"]
    ) -> None:
        self._start(_core.TileLeastSquares, radius=radius, tile=tile, memory=memory)

    def frozen(self) -> Self:
        """A copy that keeps to the weights learnt so far."""
        copy = self.clone()
        copy._core = _core.TileLeastSquares(self.state | {"frozen": True})
        return copy


class PerSegment(Resumable, Predictor):
    """Least squares in each class of pixels; the classes follow how well one global predictor does.

    With `centred`, the weights sum to 1. `radius` is from 1 to 3.
    """

    def __init__(
        self,
        *,
        radius: int = _SEGMENT["radius"],
        classes: int = _SEGMENT["classes"],
        centred: bool = _SEGMENT["centred"],
        memory: float = _SEGMENT["memory"],
    ) -> None:
        self._start(_core.PerSegment, radius=radius, classes=classes, centred=centred, memory=memory)

    @property
    def labels(self) -> NDArray[np.uint8]:
        """The last frame's classes, from the best predicted up."""
        return np.asarray(self.state["labels"])


class PseudoGradient(Resumable, Predictor):
    """Takes one step down the error's gradient at each pixel, on one thread.

    If it diverges, `residual` raises `ValueError` and the weights stay as they were.

    Parameters
    ----------
    rule
        Step by the error, or by its sign.
    step, decay
        By default 0.01, or 0.003 for the sign rule. After n pixels it is divided by `1 + n / decay`.
    stable
        Centre the neighbours and scale the step by their power. Without it this is the published rule,
        which suits only data of zero mean and about unit variance.
    paired, serpentine
        Opposite neighbours share a weight; odd rows are scanned backwards.
    """

    def __init__(
        self,
        *,
        radius: int = _GRADIENT["radius"],
        rule: Literal["linear", "sign"] = _GRADIENT["rule"],
        step: float | None = None,
        decay: float | None = None,
        stable: bool = _GRADIENT["stable"],
        paired: bool = _GRADIENT["paired"],
        serpentine: bool = _GRADIENT["serpentine"],
    ) -> None:
        self._start(
            _core.PseudoGradient,
            radius=radius,
            rule=rule,
            step=step,
            decay=decay,
            stable=stable,
            paired=paired,
            serpentine=serpentine,
        )


class DoublyStochastic(Resumable, Predictor):
    """Whitens by local correlations, from `fields.kalman_image` or from `fields.correlation_maps`.

    `rho`, `hidden_rho`, `spread` and `mean` are their prior. An absent `rho` is learnt from the frames.
    """

    def __init__(
        self,
        *,
        estimator: Literal["filter", "map"] = _HIDDEN["estimator"],
        rho: PerAxis | None = None,
        hidden_rho: float = _HIDDEN["prior"]["hidden_rho"],
        spread: float = _HIDDEN["prior"]["spread"],
        mean: float | None = None,
        memory: float = _HIDDEN["memory"],
    ) -> None:
        prior = as_prior(rho, hidden_rho, spread, mean)
        self._start(_core.DoublyStochastic, estimator=estimator, prior=prior, memory=memory)


class TrainingChannel(Resumable):
    """Finds the weighting of a predictor's residual that shows artificial targets best.

    Parameters
    ----------
    target
        The target's shape, with odd sides of up to 21.
    margin
        How many pixels the weights reach beyond it, up to 5.
    method, step
        Solve for the best weights, or climb to them by the published recursion with this step.
    """

    def __init__(
        self,
        target: ArrayLike,
        *,
        margin: int = _CHANNEL["margin"],
        method: Literal["direct", "recursive"] = _CHANNEL["method"],
        step: float = _CHANNEL["step"],
        memory: float = _CHANNEL["memory"],
    ) -> None:
        shape = as_values(target, "target", 2)
        self._start(
            _core.TrainingChannel, target=shape, margin=margin, method=method, step=step, memory=memory
        )

    def update(
        self, predictor: Predictor, frame: ArrayLike, *, threads: int | None = None
    ) -> NDArray[np.float32]:
        """Unit-norm weights to correlate the residual with. Call it before `predictor` sees the frame.

        It runs copies of the predictor, so the artificial targets train nothing else.
        """
        return np.asarray(self._core.update(predictor._core, as_values(frame, "frame", 2), threads))

    @property
    def deflection(self) -> float:
        """How many deviations the target raises the statistic by, under the present weights."""
        return float(self._core.deflection())
