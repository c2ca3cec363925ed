"""The turns and mirrorings that take stored pixels to the picture that a viewer shows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._frame import Frame, Window

EXIF_TAG = 274


class Orientation(NamedTuple):
    """Rows and columns are swapped first, and flipped afterwards."""

    swap: bool = False
    flip_rows: bool = False
    flip_cols: bool = False

    @classmethod
    def from_exif(cls, value: object) -> "Orientation":
        """Viewers ignore a value that is not from 1 to 8."""
        return cls(value in (5, 6, 7, 8), value in (3, 4, 7, 8), value in (2, 3, 6, 7))

    @classmethod
    def from_matrix(cls, a: int, b: int, c: int, d: int) -> "Orientation":
        """A video's display matrix shows (x, y) at (a x + c y, b x + d y)."""
        return cls(True, b < 0, c < 0) if abs(b) > abs(a) else cls(False, d < 0, a < 0)

    def shape(self, height: int, width: int) -> tuple[int, int]:
        return (width, height) if self.swap else (height, width)

    def stored_window(self, window: Window, shown: tuple[int, int]) -> Window:
        """Where a window, fitted to a picture of the `shown` shape, lies in the file."""
        rows, cols = (
            slice(size - span.stop, size - span.start) if flip else span
            for span, size, flip in zip(window, shown, (self.flip_rows, self.flip_cols), strict=True)
        )
        return (cols, rows) if self.swap else (rows, cols)

    def show(self, frame: Frame) -> Frame:
        mask = None if frame.mask is None else self._turned(frame.mask)
        return replace(frame, pixels=self._turned(frame.pixels), mask=mask)

    def _turned(self, array: NDArray[Any]) -> NDArray[Any]:
        array = array.swapaxes(0, 1) if self.swap else array
        return np.ascontiguousarray(array[:: -1 if self.flip_rows else 1, :: -1 if self.flip_cols else 1])
