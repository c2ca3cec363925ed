"""One decoded picture, in the form that the detector takes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_PIXELS = 2**28
"""The largest frame or window that is read at once: 16384 x 16384 pixels, of up to four channels."""

Window = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture from a file.

    Attributes
    ----------
    pixels
        (row, col) or (row, col, band), at the file's own depth and in native byte order.
    mask
        True where the file says that there is no data; None if it says so nowhere.
    index
        The frame's place in its source, from 0.
    time
        Seconds since the first frame of a video or an animation; None for other sources.
    variance
        The noise variance of each pixel, where a map was given.
    """

    pixels: NDArray[Any]
    mask: NDArray[np.bool_] | None = None
    index: int = 0
    time: float | None = None
    variance: NDArray[Any] | None = None

    @property
    def channel_axis(self) -> int | None:
        """The `channel_axis` to pass to `detect`: -1 if the frame has bands."""
        return -1 if self.pixels.ndim == 3 else None

    def masked(self, ignore: NDArray[np.bool_]) -> "Frame":
        """This frame with the pixels where `ignore` is True added to its mask."""
        if not ignore.any():
            return self
        return replace(self, mask=ignore if self.mask is None else self.mask | ignore)


def make_frame(samples: NDArray[Any], *, alpha: int | None = None) -> Frame:
    """Put samples in native byte order, and turn channel number `alpha` into a mask."""
    check_type(samples.dtype)
    samples = np.atleast_3d(samples)
    pixels = samples if alpha is None else np.delete(samples, alpha, axis=-1)
    dtype = np.uint8 if pixels.dtype == bool else pixels.dtype.newbyteorder("=")
    frame = Frame(np.ascontiguousarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels, dtype))
    return frame if alpha is None else frame.masked(samples[..., alpha] == 0)


def is_grey(pixels: NDArray[Any]) -> bool:
    first, *others = np.moveaxis(np.atleast_3d(pixels), -1, 0)
    return all(np.array_equal(first, other, equal_nan=True) for other in others)


def check_type(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "buif":
        raise ValueError(f"pixels must be integers or floats, not {dtype}")


def check_size(height: int, width: int, channels: int = 1) -> None:
    """Refuse a picture from its header, before decoding it exhausts the memory."""
    if height * width * max(channels, 4) > 4 * MAX_PIXELS:
        shape = f"{width} x {height} pixels" + (f" of {channels} channels" if channels > 4 else "")
        raise ValueError(f"{shape} exceed the limit of {MAX_PIXELS:,} pixels of up to four channels")


def check_stored(declared: int, stored: int) -> None:
    """Refuse a header that declares more bytes than its file has."""
    if declared > stored:
        raise ValueError(f"the header declares {declared:,} bytes, but the file is cut short at {stored:,}")


def fit_window(window: Window | None, height: int, width: int, channels: int = 1) -> Window:
    """Clip a window to a frame as NumPy would, and check that it is small enough to read."""
    rows, cols = window or (slice(None), slice(None))
    down, across = range(height)[rows], range(width)[cols]
    if not (down and across and down.step == across.step == 1):
        raise ValueError(f"a window needs steps of 1 and some of the {width} x {height} pixels, not {window}")
    check_size(len(down), len(across), channels)
    return slice(down.start, down.stop), slice(across.start, across.stop)


def crop(frame: Frame, window: Window | None) -> Frame:
    """The window of a frame that had to be decoded whole."""
    if window is None:
        return frame
    window = fit_window(window, *frame.pixels.shape[:2])
    mask, variance = (None if values is None else values[window] for values in (frame.mask, frame.variance))
    return replace(frame, pixels=frame.pixels[window].copy(), mask=mask, variance=variance)
