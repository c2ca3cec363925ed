"""Formats that hold one array, of which any part can be read; .npy is the plainest."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._frame import Frame, Window, check_type, fit_window, make_frame
from dimtarget.io._source import IndexedSource


class ArraySource(IndexedSource):
    """Frames of an array whose axes, apart from that of the bands, are ([frame,] row, col)."""

    def __init__(self, path: Path, *, channel_axis: int | None = None, volumes: bool = False) -> None:
        super().__init__(path)
        self._channel_axis = channel_axis
        self._volumes = volumes

    @property
    def count(self) -> int:
        return math.prod(self._frame_axes.values())

    def _set_array(self, array: Any, shape: tuple[int, ...]) -> None:
        """`array` needs only to take NumPy's basic indexing."""
        self._array, self._sizes = array, shape
        self._resources.callback(delattr, self, "_array")  # a mapping holds its file open
        axes = list(range(len(shape)))
        if self._channel_axis is not None:
            if not -len(shape) <= self._channel_axis < len(shape):
                raise ValueError(f"channel_axis is {self._channel_axis}, but the array's shape is {shape}")
            self._channel_axis = axes.pop(self._channel_axis)
        while len(axes) > 2 and shape[axes[0]] == 1:
            del axes[0]
        if self._volumes and len(axes) == 4:
            self.planes = shape[axes[1]]
        elif self._channel_axis is None and (len(axes) == 4 or (len(axes) == 3 and shape[-1] in (3, 4))):
            raise ValueError(f"an array of shape {shape} seems to have bands; give their channel_axis")
        if (len(axes) not in (2, 3) and not self.planes) or 0 in shape:
            raise ValueError(f"an array of shape {shape} is neither (row, col) nor (frame, row, col)")
        self._frame_axes = {axis: shape[axis] for axis in axes[:-2]}
        self._row_axis, self._col_axis = axes[-2:]
        self.shape = shape[self._row_axis], shape[self._col_axis]

    def _read(self, index: int, window: Window | None) -> Frame:
        return make_frame(self._samples(index, window))

    def _samples(self, index: int, window: Window | None) -> NDArray[Any]:
        bands = self._channel_axis
        rows, cols = fit_window(window, *self.shape, 1 if bands is None else self._sizes[bands])
        place = map(int, np.unravel_index(index, list(self._frame_axes.values())))
        picks: dict[int | None, int | slice] = dict(zip(self._frame_axes, place, strict=True))
        picks |= {self._row_axis: rows, self._col_axis: cols, bands: slice(None)}
        samples = np.array(self._array[tuple(picks.get(axis, 0) for axis in range(len(self._sizes)))])
        if bands is None:
            return samples
        return np.moveaxis(samples, (bands > self._row_axis) + (bands > self._col_axis), -1)


class NpySource(ArraySource):
    def _open(self) -> None:
        try:
            with np.errstate(over="raise"):
                array = np.load(self.path, mmap_mode="r")
        except (ValueError, ArithmeticError) as error:
            raise ValueError(
                f"the file is cut short, or not the array of numbers it declares ({error})"
            ) from error
        check_type(array.dtype)
        self._set_array(array, array.shape)
