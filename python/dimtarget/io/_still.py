"""One decoded picture, in the form that the detector takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_PIXELS = 2**28
"""The largest page that is read: 16384 x 16384 pixels, of up to four channels."""


@dataclass(frozen=True, eq=False)
class Still:
    """A picture from a file.

    Attributes
    ----------
    pixels
        (row, col) or (row, col, channel), at the file's own depth.
    mask
        True where the picture is fully transparent; None if it is nowhere.
    frame
        The page's index in its file.
    """

    pixels: NDArray[Any]
    mask: NDArray[np.bool_] | None = None
    frame: int = 0

    @property
    def channel_axis(self) -> int | None:
        """The `channel_axis` to pass to `detect`."""
        return -1 if self.pixels.ndim == 3 else None


def make_still(samples: NDArray[Any], *, alpha: int | None = None, frame: int = 0) -> Still:
    """Turn channel number `alpha` into a mask, and identical channels into one."""
    samples = np.atleast_3d(samples.astype(np.uint8) if samples.dtype == bool else samples)
    mask = None
    if alpha is not None:
        transparent = samples[..., alpha] == 0
        mask = transparent if transparent.any() else None
        samples = np.delete(samples, alpha, axis=-1)
    first, *others = np.moveaxis(samples, -1, 0)
    grey = all(np.array_equal(first, other, equal_nan=True) for other in others)
    return Still(np.ascontiguousarray(first) if grey else samples, mask, frame)


def check_size(height: int, width: int, channels: int = 1) -> None:
    """Refuse a page from its header, before decoding it exhausts the memory."""
    if height * width * max(channels, 4) > 4 * MAX_PIXELS:
        shape = f"{width} x {height} pixels" + (f" of {channels} channels" if channels > 4 else "")
        raise ValueError(f"{shape} exceed the limit of {MAX_PIXELS:,} pixels of up to four channels")
