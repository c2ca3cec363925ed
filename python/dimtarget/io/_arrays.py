"""The frames of one array, of which any part can be read; .npy is the plainest format that holds one."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._frame import Frame, Window, check_type, fit_window, make_frame
from dimtarget.io._notes import note
from dimtarget.io._source import IndexedSource, SourceOptions

_BANDS_OR_FRAMES = "give channel_axis (--channel-axis) if it has bands, or else stack=True (--clip)"


class ArrayAxes:
    """Which axes of an array hold frames, rows, columns and bands, where only the user can say."""

    def __init__(self, path: Path, sizes: tuple[int, ...], options: SourceOptions) -> None:
        self.sizes = sizes
        self.band_axis = options.get("channel_axis")
        axes = list(range(len(sizes)))
        if self.band_axis is not None:
            if not -len(sizes) <= self.band_axis < len(sizes):
                raise ValueError(f"channel_axis is {self.band_axis}, but the array's shape is {sizes}")
            self.band_axis = axes.pop(self.band_axis)
        while len(axes) > 2 and sizes[axes[0]] == 1:
            del axes[0]
        if self.band_axis is None and len(axes) > 2 and sizes[-1] == 1:
            self.band_axis = axes.pop()
        self.planes = sizes[axes[1]] if options.get("volumes") and len(axes) == 4 else None
        if self.band_axis is None and len(axes) == 4 and not self.planes:
            raise ValueError(f"an array of shape {sizes} seems to have bands; give their channel_axis")
        if (len(axes) not in (2, 3) and not self.planes) or 0 in sizes:
            raise ValueError(f"an array of shape {sizes} is neither (row, col) nor (frame, row, col)")
        self.frame_axes = axes[:-2]
        self.row_axis, self.col_axis = axes[-2:]
        self.count = math.prod(sizes[axis] for axis in self.frame_axes)
        self.shape = sizes[self.row_axis], sizes[self.col_axis]
        if self.band_axis is None and len(axes) == 3:
            if self.shape[1] in (3, 4):
                raise ValueError(f"an array of shape {sizes} seems to be in colour; give its channel_axis")
            if not (options.get("stack") or options.get("volumes")):
                _doubt_frames(path, self.count, *self.shape)

    def samples(self, array: Any, index: int, window: Window | None) -> NDArray[Any]:
        """`array` needs only to take NumPy's basic indexing."""
        bands = self.band_axis
        rows, cols = fit_window(window, *self.shape, 1 if bands is None else self.sizes[bands])
        place = map(int, np.unravel_index(index, [self.sizes[axis] for axis in self.frame_axes]))
        picks: dict[int | None, int | slice] = dict(zip(self.frame_axes, place, strict=True))
        picks |= {self.row_axis: rows, self.col_axis: cols, bands: slice(None)}
        samples = np.array(array[tuple(picks.get(axis, 0) for axis in range(len(self.sizes)))])
        if bands is None:
            return samples
        return np.moveaxis(samples, (bands > self.row_axis) + (bands > self.col_axis), -1)


def _doubt_frames(path: Path, count: int, height: int, width: int) -> None:
    """Refuse a shape that suits (row, col, band) better than a clip. Any other suits (band, row, col) too."""
    sizes = count, height, width
    as_cube, as_clip = max(count / height, height / count), max(height / width, width / height)
    is_usual_frame = height <= width <= 2 * height  # as cameras give them
    if as_cube < as_clip and (count == height or not is_usual_frame):
        raise ValueError(f"an array of shape {sizes} could be a cube or a clip; {_BANDS_OR_FRAMES}")
    note(path, f"an array of shape {sizes} is taken as {count} frames; {_BANDS_OR_FRAMES}")


class NpySource(IndexedSource):
    def _open(self) -> None:
        try:
            with np.errstate(over="raise"):
                self._array = np.load(self.path, mmap_mode="r")
        except (ValueError, ArithmeticError) as error:
            raise ValueError(
                f"the file is cut short, or not the array of numbers it declares ({error})"
            ) from error
        self._resources.callback(delattr, self, "_array")  # a mapping holds its file open
        check_type(self._array.dtype)
        self._axes = ArrayAxes(self.path, self._array.shape, self._options)
        self.count, self.shape, self.planes = self._axes.count, self._axes.shape, self._axes.planes

    def _read(self, index: int, window: Window | None) -> Frame:
        return make_frame(self._axes.samples(self._array, index, window))
