"""From pixels of any depth to 8 bits for display."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from dimtarget._arrays import band_mean, usable_bands

_IGNORED_COLOUR = (40, 40, 110)
_CLIPPED_PERCENT = 0.1
_MAX_SAMPLES = 2**15  # enough for the percentiles


class Picture:
    """Values as (row, col, 1 or 3 channels), and the (row, col) pixels that are ignored."""

    def __init__(self, values: NDArray[Any], ignored: NDArray[np.bool_]) -> None:
        self.values, self.ignored = values, ignored

    @classmethod
    def of(cls, image: ArrayLike, mask: ArrayLike | None = None) -> Self:
        values = np.asarray(image)
        if values.ndim not in (2, 3) or values.size == 0:
            raise ValueError(f"image must be (row, col) or (row, col, channel), not shape {values.shape}")
        if np.ma.is_masked(image):
            values = np.where(np.ma.getmask(image), np.nan, values)
        if values.ndim == 3:
            values = usable_bands(values)
            values = values if values.shape[-1] in (1, 3) else band_mean(values)
        values = np.atleast_3d(values)
        ignored = np.asarray(~np.isfinite(values).all(axis=-1))
        if mask is not None:
            if np.shape(mask) != ignored.shape:
                raise ValueError(f"mask has shape {np.shape(mask)}, but the image has {ignored.shape}")
            ignored |= np.asarray(mask, bool)
        if ignored.any():
            values = np.where(ignored[..., None], 0, values)
        return cls(values, ignored)

    def around(self, row: float, col: float, reach: int) -> "Picture":
        """The square about a position's nearest pixel. What lies beyond the border is ignored."""
        offsets = np.arange(-reach, reach + 1)
        rows, cols = round(row) + offsets[:, None], round(col) + offsets
        height, width = self.ignored.shape
        inside = rows.clip(0, height - 1), cols.clip(0, width - 1)
        return Picture(self.values[inside], self.ignored[inside] | (inside[0] != rows) | (inside[1] != cols))

    def limits(self) -> NDArray[np.float64]:
        """The values to show as black and as white."""
        step = math.ceil(math.sqrt(self.ignored.size / _MAX_SAMPLES))
        sample = self.values[::step, ::step][~self.ignored[::step, ::step]].astype(np.float64)
        if sample.size:
            limits = np.percentile(sample, [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT])
            if limits[0] < limits[1]:
                return limits
        return self.extremes()  # a flat field with a few points on it

    def extremes(self) -> NDArray[np.float64]:
        valid = self.values[~self.ignored]
        return np.array([valid.min(), valid.max()] if valid.size else [0, 0], np.float64)

    def render(self, limits: NDArray[np.float64]) -> Image.Image:
        """A grey image, or RGB if there is colour or an ignored pixel."""
        low, high = limits
        levels = np.subtract(self.values, low, dtype=np.float64)
        levels *= 255 / ((high - low) or 1)
        shown = levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8)
        image = Image.fromarray(shown[..., 0] if shown.shape[-1] == 1 else shown)
        if self.ignored.any():
            image = image.convert("RGB")
            image.paste(_IGNORED_COLOUR, mask=Image.fromarray(self.ignored))
        return image


def stretch(image: ArrayLike, *, mask: ArrayLike | None = None) -> NDArray[np.uint8]:
    """Map a (row, col) or (row, col, channel) image of any depth to RGB for display.

    The 0.1st to 99.9th percentiles span black to white, so that a hot pixel does not flatten the rest.
    Three channels show as colour, any other number as their mean. Masked and non-finite pixels do not
    count, and show dark blue.
    """
    picture = Picture.of(image, mask)
    return np.array(picture.render(picture.limits()).convert("RGB"))
