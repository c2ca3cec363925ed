"""The best that any detector can do in Gaussian clutter of known covariance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from dimtarget._arrays import as_values
from dimtarget._core import predictors as _core
from dimtarget.fields._arguments import PerAxis, per_axis

__all__ = ["Clutter", "Limit", "limit", "misregistered_deflection", "statistic"]

_CLUTTER, _OBSERVATION = _core.CLUTTER, _core.OBSERVATION


@dataclass(frozen=True, kw_only=True)
class Clutter:
    """A separable autoregressive field in white noise. `rho` is for all axes or for each."""

    rho: PerAxis = _CLUTTER["rho"][0]
    variance: float = _CLUTTER["variance"]
    noise_variance: float = _CLUTTER["noise_variance"]

    @classmethod
    def like(cls, image: ArrayLike) -> Self:
        """The model with a 2-D image's covariances at lags 0, 1 and 2."""
        model = _core.clutter_like(as_values(image, "image", 2))
        return cls(rho=tuple(model.pop("rho")), **model)

    def _record(self) -> dict[str, Any]:
        return vars(self) | {"rho": per_axis(self.rho)}


@dataclass(frozen=True)
class Limit:
    """How well a target can be found. An amplitude multiplies the target's shape; rates are per pixel.

    The methods take numbers or arrays, so `pd(np.linspace(0, 5))` is a curve.

    Attributes
    ----------
    deflection
        How many deviations an amplitude of 1 raises the optimal statistic by.
    baseline_deflection
        The same for weighing the last frame by the target's shape, with no prediction.
    """

    deflection: float
    baseline_deflection: float

    @property
    def gain_db(self) -> float:
        """What predicting the clutter gains over the baseline."""
        return float(20 * np.log10(self.deflection / self.baseline_deflection))

    def amplitude(self, *, pd: ArrayLike = 0.9, pfa: ArrayLike = 1e-6) -> Any:
        """The faintest amplitude that is found with the chance `pd`."""
        return _core.needed_deflection(pd, pfa) / self.deflection

    def pd(self, amplitude: ArrayLike, *, pfa: ArrayLike = 1e-6) -> Any:
        """The chance of finding a target."""
        return _core.detection_probability(np.multiply(amplitude, self.deflection), pfa)

    def pfa(self, amplitude: ArrayLike, *, pd: ArrayLike = 0.9) -> Any:
        """The false-alarm rate at which a target is found with the chance `pd`."""
        return _core.false_alarm_probability(np.multiply(amplitude, self.deflection), pd)


def limit(
    clutter: Clutter,
    target: ArrayLike = ((1,),),
    *,
    frames: int = _OBSERVATION["frames"],
    frame_rho: float = _OBSERVATION["frame_rho"],
    margin: int = _OBSERVATION["margin"],
    band_covariance: ArrayLike | None = None,
    spectrum: Sequence[float] = (),
) -> Limit:
    """How faint a target can be found in this clutter.

    Parameters
    ----------
    target
        Its shape, of any dimension; by default one pixel of an image.
    frames, frame_rho
        How many frames are used, and the clutter's correlation between them. The target is in the last only.
    margin
        Pixels seen beyond each side of the target. The grid can have 1024 samples a side and 2^24 in all.
    band_covariance, spectrum
        The covariance between bands, as a multiple of `clutter`'s, and the target's brightness in each.
    """
    observation = {
        "frames": frames,
        "frame_rho": frame_rho,
        "margin": margin,
        "band_covariance": band_covariance,
        "spectrum": spectrum,
    }
    found = _core.deflections(as_values(target, "target"), clutter._record(), observation)
    return Limit(found["optimal"], found["baseline"])


def statistic(
    data: ArrayLike, signal: ArrayLike, clutter: Clutter, *, form: Literal["point", "region"] = "point"
) -> float:
    """The optimal statistic for a known `signal` in zero-mean `data` of the same shape; time is an axis too.

    `statistic(signal, signal, clutter)` is the squared deflection. The two forms give the same number; the
    region form uses dense algebra, and takes at most 2048 samples.
    """
    return _core.statistic(as_values(data, "data"), as_values(signal, "signal"), clutter._record(), form)


def misregistered_deflection(clutter: Clutter, *, frame_rho: float, shift: float) -> float:
    """Of a unit point in two frames `shift` pixels out of register, under the best filter for no shift."""
    return _core.misregistered_deflection(clutter._record(), frame_rho, shift)
