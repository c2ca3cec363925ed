"""What every predictor offers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_values
from dimtarget._core import image as _core
from dimtarget._fixed_options import FixedOptions


class Predictor(FixedOptions):
    """Predicts the clutter at each pixel from other pixels. Pass one as `predictor=`, or use it alone."""

    def __init__(self, core: _core.Predictor) -> None:
        self._core = core

    def residual(self, image: ArrayLike, *, threads: int | None = None) -> NDArray[np.float32]:
        """A finite 2-D image minus its prediction. An adaptive predictor keeps what it learns."""
        return self._core.residual(as_values(image, "image", 2), threads)
