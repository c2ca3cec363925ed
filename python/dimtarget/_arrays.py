"""Users' arrays as the core takes them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def as_pixels(array: ArrayLike, name: str = "image", ndim: int | None = None) -> NDArray[Any]:
    """Real numbers in this machine's byte order, copied only if the core cannot read them in place."""
    pixels = np.asarray(array)
    dtype = pixels.dtype
    if dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold integers or floats, not {dtype}")
    if ndim is not None and pixels.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-D, but its shape is {pixels.shape}")
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        return pixels.astype(np.float32 if dtype.itemsize < 4 else np.float64)
    return pixels if dtype.isnative else pixels.astype(dtype.newbyteorder("="))


def as_values(array: ArrayLike, name: str, ndim: int | None = None) -> NDArray[Any]:
    """Real numbers with at least one axis. Masked entries become NaN, so that they are not taken for data."""
    values = np.atleast_1d(as_pixels(array, name, ndim))
    return np.where(np.ma.getmask(array), np.nan, values) if np.ma.is_masked(array) else values


def usable_bands(pixels: NDArray[Any]) -> NDArray[Any]:
    """Without the bands, on the last axis, that are NaN throughout. The core leaves those out too."""
    if pixels.dtype.kind != "f":
        return pixels
    has_data = np.isfinite(pixels).any(axis=tuple(range(pixels.ndim - 1)))
    return pixels if has_data.all() or not has_data.any() else pixels[..., has_data]


def band_mean(pixels: NDArray[Any]) -> NDArray[Any]:
    """The mean of the usable bands."""
    pixels = usable_bands(pixels)
    bands = pixels.shape[-1]
    with np.errstate(invalid="ignore"):  # opposite infinities give NaN, which is ignored as they are
        return np.asarray(pixels @ np.full(bands, 1 / bands, np.result_type(pixels, np.float32)))
