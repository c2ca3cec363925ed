"""Users' training images as the core takes them: one at a time, with NaN for what is ignored."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels

Images: TypeAlias = ArrayLike | Iterable[ArrayLike]


def with_gaps(image: ArrayLike, mask: ArrayLike | None = None, name: str = "image") -> NDArray[Any]:
    """A 2-D image with NaN where `mask`, or its own mask, is True."""
    pixels = as_pixels(image, name, ndim=2)
    ignored = np.ma.getmask(image)
    if mask is not None:
        if np.shape(mask) != pixels.shape:
            raise ValueError(f"mask has shape {np.shape(mask)}, but the {name} has {pixels.shape}")
        ignored = ignored | np.asarray(mask, bool)
    return np.where(ignored, np.float32(np.nan), pixels) if ignored.any() else pixels


def each_image(images: Images, name: str) -> Iterator[Any]:
    """The images of a 2-D array, a (frame, row, col) array or any iterable of 2-D arrays."""
    return _split(images, name)[0]


def each_masked(images: Images, mask: Images | None, name: str) -> Iterator[NDArray[Any]]:
    """`with_gaps` of each image, for one mask that serves them all or a mask each."""
    masks, is_shared = (iter([None]), True) if mask is None else _split(mask, "mask")
    if is_shared:
        pairs: Iterator[tuple[Any, Any]] = zip(each_image(images, name), itertools.cycle(masks))
    else:
        pairs = in_step(each_image(images, name), masks, f"{name}s", "masks")
    return (with_gaps(image, ignored, name) for image, ignored in pairs)


def in_step(first: Iterable[Any], second: Iterable[Any], *names: str) -> Iterator[tuple[Any, Any]]:
    """Like `zip`, but says which of the two runs out early."""
    missing = object()
    for count, (a, b) in enumerate(itertools.zip_longest(first, second, fillvalue=missing)):
        if a is missing or b is missing:
            fewer, more = names if a is missing else reversed(names)
            raise ValueError(f"there are more {more} than {fewer}, which end after {count}")
        yield a, b


def _split(images: Any, name: str) -> tuple[Iterator[Any], bool]:
    """The images, and whether they were given as a single one."""
    if hasattr(images, "__array__"):
        shape = np.shape(images)
        if len(shape) == 3 and shape[-1] in (3, 4):
            raise ValueError(f"{name} of shape {shape} looks like colour; pass each channel as an image")
        if len(shape) not in (2, 3):
            raise ValueError(f"{name} must be (row, col) or (frame, row, col), but its shape is {shape}")
        return (iter([images]), True) if len(shape) == 2 else (iter(images), False)
    if isinstance(images, str | bytes) or not isinstance(images, Iterable):
        raise TypeError(f"{name} must be an array or an iterable of arrays, not {type(images).__name__}")
    if isinstance(images, list | tuple) and images and np.ndim(images[0]) == 1:  # one image, as its rows
        return iter([images]), True
    return iter(images), False
