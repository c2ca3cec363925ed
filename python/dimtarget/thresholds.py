"""Thresholds that turn a detection statistic into a level for each pixel, for `threshold=` or for use alone.

`memory`, from 0 to below 1, is the weight that a frame keeps when the next one comes.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_values
from dimtarget._core import predictors as _core
from dimtarget._resumable import Resumable

__all__ = ["Decision", "Gaussian", "OneLoop", "Threshold", "TwoLoop", "Windowed"]

_GAUSSIAN, _WINDOWED = _core.Gaussian.defaults, _core.Windowed.defaults
_ONE, _TWO = _core.OneLoop.defaults, _core.TwoLoop.defaults


class Decision(NamedTuple):
    """A pixel raises an alarm if its statistic reaches its `level`, which is infinite where it is ignored.

    The levels of rates other than `pfa` follow a Student tail with `degrees` of freedom (infinite if normal).
    """

    level: NDArray[np.float32]
    degrees: NDArray[np.float32]
    pfa: float

    def scores(self, statistic: ArrayLike) -> NDArray[np.float64]:
        """-log10 of the smallest rate that would report each alarm, and 0 at all other pixels."""
        values = as_values(statistic, "statistic", 2)
        alarms = values >= self.level
        scores = np.zeros(self.level.shape)
        scores[alarms] = _core.score(values[alarms], self.level[alarms], self.degrees[alarms], self.pfa)
        return scores


class Threshold(Resumable):
    """What every threshold offers."""

    def decide(
        self, statistic: ArrayLike, *, pfa: float, floor: float = 0, threads: int | None = None
    ) -> Decision:
        """The levels for one frame.

        Parameters
        ----------
        statistic
            2-D, and 0 on average without a target. NaN, infinite and masked pixels are ignored.
        pfa
            The chance of an alarm at a pixel without a target, below 0.5.
        floor
            The least deviation of the statistic. For whole numbers and unit-norm weights, give 12 ** -0.5.
        """
        return Decision(**self._core.decide(as_values(statistic, "statistic", 2), pfa, floor, threads))


class Gaussian(Threshold):
    """One level for the whole frame, from the normal distribution.

    An absent `deviation` is measured: by the median magnitude if `robust`, else by the root mean square.
    """

    def __init__(
        self,
        *,
        deviation: float | None = None,
        robust: bool = _GAUSSIAN["robust"],
        memory: float = _GAUSSIAN["memory"],
    ) -> None:
        self._start(_core.Gaussian, deviation=deviation, robust=robust, memory=memory)


class Windowed(Threshold):
    """Scales the level by the root mean square in a square ring around each pixel.

    Parameters
    ----------
    window, hole
        The ring's odd outer and inner sides. The hole must cover a target's response.
    tail
        "student" is exact for white Gaussian data. "fitted" follows the heavier tails of real clutter, but
        needs targets to cover well under 0.2% of the pixels; with under 5000 pixels it is Student's.
    """

    def __init__(
        self,
        *,
        window: int = _WINDOWED["window"],
        hole: int = _WINDOWED["hole"],
        tail: Literal["fitted", "student"] = _WINDOWED["tail"],
        memory: float = _WINDOWED["memory"],
    ) -> None:
        self._start(_core.Windowed, window=window, hole=hole, tail=tail, memory=memory)


class OneLoop(Threshold):
    """`level += step * (alarm - pfa)` in raster order. It forces the rate to `pfa`, targets included.

    `step` and the first `level` are in multiples of `unit`, by default the first frame's deviation.
    By default the level starts as for normal data.
    """

    def __init__(
        self, *, step: float = _ONE["step"], unit: float | None = None, level: float | None = None
    ) -> None:
        self._start(_core.OneLoop, step=step, unit=unit, level=level)


class TwoLoop(Threshold):
    """A slow factor, which forces the rate to `pfa`, times a fast running median of the magnitude.

    Parameters
    ----------
    step, median_step
        Of the factor and of the median.
    magnitude
        False follows the median of the statistic itself, as the paper reads. That is 0, so the loops fail.
    unit
        Of the median and its step; by default the first frame's deviation.
    median, factor
        Where they start; by default as for normal data.
    """

    def __init__(
        self,
        *,
        step: float = _TWO["step"],
        median_step: float = _TWO["median_step"],
        magnitude: bool = _TWO["magnitude"],
        unit: float | None = None,
        median: float | None = None,
        factor: float | None = None,
    ) -> None:
        self._start(
            _core.TwoLoop,
            step=step,
            median_step=median_step,
            magnitude=magnitude,
            unit=unit,
            median=median,
            factor=factor,
        )
