"""Where a picture's pixels lie on a map or on the sky."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
SKY = ("ra", "dec")
MAP = ("map_x", "map_y")


class Coordinates(NamedTuple):
    """`of(row, col)` gives the two columns that are named."""

    names: tuple[str, str]
    of: Callable[[Floats, Floats], tuple[Floats, Floats]]


def on_map(steps: ArrayLike, pixel: ArrayLike, place: ArrayLike) -> Coordinates:
    """`pixel`, as (col, row), lies at `place`. `steps` has a column each for one col and one row."""
    matrix = np.asarray(steps, float)
    origin = np.asarray(place, float) - matrix @ np.asarray(pixel, float)
    if not (np.isfinite(origin).all() and np.linalg.det(matrix)):
        raise ValueError("the pixels have no size or place")

    def of(row: Floats, col: Floats) -> tuple[Floats, Floats]:
        x, y = matrix @ np.stack([col, row]) + origin[:, None]
        return x, y

    return Coordinates(MAP, of)
