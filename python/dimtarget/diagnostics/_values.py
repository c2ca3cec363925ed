"""Images as the diagnostics take them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._examples import with_gaps


def as_values(image: ArrayLike, name: str) -> NDArray[np.float64]:
    """A 2-D image in double precision, with NaN at its masked and non-finite pixels."""
    values = with_gaps(image, name=name).astype(np.float64)
    values[np.isinf(values)] = np.nan
    return values
