"""Which axes of a user's array are frames, space and bands."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._core import detect as _core


@dataclass(frozen=True)
class Frames:
    """Pixels as (frame, plane, row, col, band), and what to ignore as (frame, plane, row, col)."""

    pixels: NDArray[Any]
    mask: NDArray[np.bool_] | None
    shape: tuple[int, ...]  # the user's, without the bands
    is_stack: bool
    is_volume: bool

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, index: int) -> _core.Frame:
        # Conversion is left until here, so that a mapped file is read one frame at a time.
        return _core.Frame(as_pixels(self.pixels[index]), None if self.mask is None else self.mask[index])


def arrange(
    image: ArrayLike, masks: Iterable[ArrayLike | None], channel_axis: int | None, spatial_dims: int | None
) -> Frames:
    """Views of `image`, and of what any of `masks` or a masked array's own mask hides."""
    pixels, hidden = np.asarray(image), getattr(image, "_mask", None)
    as_pixels(np.empty(0, pixels.dtype))
    if hidden is not None and not np.ndim(hidden):
        hidden = None
    given = pixels.shape
    marks = [as_pixels(mask, "mask").astype(bool, copy=False) for mask in masks if mask is not None]
    if channel_axis is not None:  # a whole band may be bad, which the core sees in NaN
        for mark in hidden, *marks:
            if mark is not None and mark.shape == given:
                pixels = np.where(mark, np.nan, pixels)
        hidden, marks = None, [mark for mark in marks if mark.shape != given]
    if channel_axis is None:
        pixels = pixels[..., None]
    elif -pixels.ndim <= channel_axis < pixels.ndim:
        pixels = np.moveaxis(pixels, channel_axis, -1)
    else:
        raise ValueError(f"channel_axis is {channel_axis}, but the array's shape is {given}")

    shape = pixels.shape[:-1]
    dims = min(max(len(shape), 1), 2) if spatial_dims is None else spatial_dims
    if dims not in (1, 2, 3):
        raise ValueError(f"spatial_dims must be 1, 2 or 3, not {spatial_dims!r}")
    if channel_axis is None and spatial_dims is None and len(shape) > 2 and shape[-1] in (3, 4):
        raise ValueError(
            f"an array of shape {given} looks like colour: pass channel_axis=-1 if so, or else spatial_dims=2"
        )
    if len(shape) not in (dims, dims + 1):
        raise ValueError(
            f"an array of shape {given} is neither a {dims}-D frame nor a stack of them: "
            "see spatial_dims and channel_axis"
        )

    for ignored in marks:
        if ignored.shape not in (shape, shape[-dims:]):
            raise ValueError(f"the mask's shape is {ignored.shape}, but the frame's is {shape[-dims:]}")
        hidden = np.broadcast_to(ignored, shape) if hidden is None else hidden | ignored

    is_stack = len(shape) > dims
    axes = (slice(None) if is_stack else None, *[None] * (3 - dims))
    return Frames(pixels[axes], None if hidden is None else hidden[axes], shape, is_stack, dims == 3)
