"""Which axes of a user's array are frames, space and bands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._core import detect as _core
from dimtarget._examples import in_step


@dataclass(frozen=True)
class Frames:
    """Pixels as (frame, plane, row, col, band), and their maps as (frame, plane, row, col)."""

    pixels: NDArray[Any]
    mask: NDArray[np.bool_] | None
    variance: NDArray[Any] | None
    shape: tuple[int, ...]  # the user's, without the bands
    is_stack: bool
    is_volume: bool

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, index: int) -> _core.Frame:
        # Conversion is left until here, so that a mapped file is read one frame at a time.
        mask = None if self.mask is None else self.mask[index]
        variance = None if self.variance is None else as_pixels(self.variance[index])
        return _core.Frame(as_pixels(self.pixels[index]), mask, variance)


def arrange(
    image: ArrayLike,
    masks: Iterable[ArrayLike | None],
    variance: ArrayLike | None,
    channel_axis: int | None,
    spatial_dims: int | None,
) -> Frames:
    """Views of `image`, of `variance`, and of what any of `masks` or a masked array's own mask hides."""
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

    def spread(values: NDArray[Any], name: str) -> NDArray[Any]:
        if values.shape not in (shape, shape[-dims:]):
            raise ValueError(f"the {name}'s shape is {values.shape}, but the frame's is {shape[-dims:]}")
        return np.broadcast_to(values, shape)

    for ignored in marks:
        hidden = spread(ignored, "mask") if hidden is None else hidden | spread(ignored, "mask")
    noise = None if variance is None else spread(_variance_map(variance), "variance map")

    is_stack = len(shape) > dims
    axes = (slice(None) if is_stack else None, *[None] * (3 - dims))
    hidden, noise = (None if values is None else values[axes] for values in (hidden, noise))
    return Frames(pixels[axes], hidden, noise, shape, is_stack, dims == 3)


def arrange_each(
    images: Iterable[ArrayLike], mask: Any, variance: Any, channel_axis: int | None, spatial_dims: int | None
) -> Iterator[Frames]:
    """`arrange` of frames that come one by one, with one map for them all or a sequence of maps."""
    dims = spatial_dims or 2
    if isinstance(images, np.ndarray) and images.ndim == dims + (channel_axis is not None):
        images = [images]

    def beside(maps: Any, name: str, items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        is_sequence = bool(np.iterable(maps)) and len(maps) > 0 and np.ndim(maps[0]) >= dims
        return in_step(items, maps, "frames", name) if is_sequence else zip(items, repeat(maps))

    images = iter(images)
    first = list(islice(images, 1))
    images = chain(first, images)
    # A mask with the frames' own bands has as many axes as a sequence of masks.
    hides_bands = first and getattr(mask, "shape", None) == np.shape(first[0])
    masked = zip(images, repeat(mask)) if hides_bands else beside(mask, "masks", images)
    for (image, own_mask), own_variance in beside(variance, "variance maps", masked):
        yield arrange(image, [own_mask], own_variance, channel_axis, spatial_dims)


def _variance_map(variance: ArrayLike) -> NDArray[Any]:
    values = np.asarray(variance)
    if values.dtype.kind not in "iuf":  # a mask would be read backwards: False is no variance, so ignored
        raise TypeError(f"with an array, variance must be an array of numbers, not of {values.dtype}")
    unknown = getattr(variance, "_mask", False)
    return np.where(unknown, 0, values) if np.any(unknown) else values
