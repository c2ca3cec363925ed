"""How far a target stands out, before and after filtering."""

import numpy as np
from numpy.typing import ArrayLike

from dimtarget.diagnostics._values import as_values


def scnr(
    image: ArrayLike, position: tuple[float, float], *, size: int = 1, guard: int = 3, border: int = 10
) -> float:
    """A target's signal to clutter and noise ratio, 20 log10(|S - B| / sigma), in dB.

    Parameters
    ----------
    image
        A frame or a residual. Masked and non-finite pixels are ignored.
    position
        The target's centre, as (row, col).
    size
        The side of the square whose mean is the target's level S, in pixels.
    guard
        The pixels skipped on each side of that square: filters spread a target's echo there.
    border
        The width of the frame around those, whose mean is B and whose standard deviation is sigma.
    """
    values = as_values(image, "image")
    if size < 1 or guard < 0 or border < 1:
        raise ValueError(
            f"size and border must be at least 1 and guard at least 0, not {size, border, guard}"
        )
    if not all(-0.5 <= at < length - 0.5 for at, length in zip(position, values.shape, strict=True)):
        raise ValueError(f"position {position} lies outside the image of shape {values.shape}")
    corner = [int(np.floor(at - size / 2 + 1)) for at in position]

    def square(margin: int) -> tuple[slice, ...]:
        return tuple(slice(max(first - margin, 0), first + size + margin) for first in corner)

    target = values[square(0)].copy()
    values[square(guard)] = np.nan
    around = values[square(guard + border)]
    if np.isnan(target).all() or np.isnan(around).all():
        raise ValueError(f"the target at {position}, or its background, has no valid pixel")
    return decibels(abs(np.nanmean(target) - np.nanmean(around)), np.nanstd(around))


def scnr_gain(image: ArrayLike, residual: ArrayLike, position: tuple[float, float], **geometry: int) -> float:
    """`scnr` in the residual minus `scnr` in the image, in dB. It takes the same options."""
    _require_same_shape(image, residual)
    before = scnr(image, position, **geometry)
    if not np.isfinite(before):
        raise ValueError(f"the gain is undefined, because the SCNR in the image is {before} dB")
    return scnr(residual, position, **geometry) - before


def background_suppression(image: ArrayLike, residual: ArrayLike) -> float:
    """The image's standard deviation over the residual's, in dB, on the pixels that are valid in both.

    A filter can raise this by erasing everything, targets too, so read it beside `scnr_gain`.
    """
    _require_same_shape(image, residual)
    before, after = as_values(image, "image"), as_values(residual, "residual")
    valid = ~np.isnan(before + after)
    if not valid.any():
        raise ValueError("no pixel is valid in both the image and the residual")
    return decibels(before[valid].std(), after[valid].std())


def decibels(amplitude: float | np.floating, reference: float | np.floating) -> float:
    if amplitude == reference == 0:
        raise ValueError("the ratio is undefined, because the image is flat")
    with np.errstate(divide="ignore"):
        return float(20 * (np.log10(amplitude) - np.log10(reference)))


def _require_same_shape(image: ArrayLike, residual: ArrayLike) -> None:
    if np.shape(image) != np.shape(residual):
        raise ValueError(f"residual has shape {np.shape(residual)}, but the image has {np.shape(image)}")
