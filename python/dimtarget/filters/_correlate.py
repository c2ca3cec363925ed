"""Fixed linear filters."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._core import image as _core


def correlate(image: ArrayLike, kernel: ArrayLike, *, threads: int | None = None) -> NDArray[np.float32]:
    """Slide `kernel` over a 2-D image, as `scipy.ndimage.correlate(image, kernel, mode="mirror")` does."""
    return _core.correlate(as_pixels(image, ndim=2), as_pixels(kernel, "kernel", ndim=2), threads)
