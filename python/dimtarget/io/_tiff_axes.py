"""Which pages of a TIFF file make which frame, from the axes that tifffile finds in its metadata."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tifffile import PHOTOMETRIC, TIFF, TiffFile, TiffPageSeries

from dimtarget.io._arrays import ArrayAxes
from dimtarget.io._notes import note, some_of
from dimtarget.io._source import SourceOptions

_DECLARING = ("shaped", "ome", "imagej", "lsm", "mmstack", "ndtiff", "fluoview", "stk", "sis", "scanimage")
_UNNAMED, _BANDS = "IQ", "CSEH"  # tifffile's codes; it keeps T for time and Z for depth


class Stack(NamedTuple):
    """One field of view. `layers` numbers its stored planes, in an array of (time, depth, band)."""

    name: str
    series: TiffPageSeries
    layers: NDArray[np.intp]

    @property
    def frames(self) -> int:
        return math.prod(self.layers.shape[:2])


def declared_stacks(path: Path, tiff: TiffFile, options: SourceOptions) -> list[Stack]:
    """None at all if the file only holds page after page."""
    if not any(getattr(tiff, f"is_{kind}") for kind in _DECLARING):
        are_bands = options.get("channel_axis") == 0 and [each.axes for each in tiff.series] == ["IYX"]
        return _stacks_of(path, tiff.series[0], options) if are_bands else []
    if tiff.is_ome and not tiff.pages.is_multipage:  # spares opening every other file of its set
        return []
    series = [each for each in tiff.series if not (each.keyframe.is_mask or each.keyframe.is_reduced)]
    if all(each.kind in ("generic", "uniform") for each in series):
        return []
    if len(series) > 1 and all(map(_is_appended, series)):
        return []
    stacks = [stack for each in series for stack in _stacks_of(path, each, options)]
    if series[0].kind not in ("ome", "mmstack", "ndtiff"):
        return stacks
    parts = [_part_in(tiff, stack) for stack in stacks]
    if sum(part.layers.size for part in parts) < sum(stack.layers.size for stack in stacks):
        note(path, "it holds only some of the planes that its metadata lists; each file is read on its own")
    return [part for part in parts if part.layers.size]


def _part_in(tiff: TiffFile, stack: Stack) -> Stack:
    """Every file of a set describes the whole set, which would be searched once for each of them."""
    is_own = np.array([page is not None and page.parent is tiff for page in stack.series])
    held = is_own[stack.layers // stack.series.keyframe.shaped[0]]
    kept = held.any(axis=(1, 2)), held.any(axis=(0, 2)), held.any(axis=(0, 1))
    return stack._replace(layers=stack.layers[np.ix_(*kept)])


def choose(stacks: Sequence[Stack], extension: int | str | None) -> list[Stack]:
    """Several fields of view can be the frames of one source only if each is a single picture."""
    listed = some_of([f"{n} ({stack.name})" if stack.name else str(n) for n, stack in enumerate(stacks)])
    chosen = [
        stack
        for number, stack in enumerate(stacks)
        if extension in (None, number) or str(extension).casefold() == stack.name.casefold()
    ]
    if not chosen and (stacks or extension not in (None, 0)):
        raise ValueError(f"no series {extension!r}; the series are {listed or 0}")
    if len(chosen) > 1 and any(stack.frames > 1 for stack in chosen):
        raise ValueError(f"choose one of the series or stage positions {listed} by extension (--extension)")
    return chosen


def _is_appended(series: TiffPageSeries) -> bool:
    """tifffile starts a series with each call that writes to a file."""
    return series.kind == "shaped" and not series.name and set(series.axes) <= set("YXS" + _UNNAMED)


def _stacks_of(path: Path, series: TiffPageSeries, options: SourceOptions) -> list[Stack]:
    page = series.keyframe
    sizes = [(axis, size) for axis, size in zip(series.axes, series.shape, strict=True) if size > 1]
    inside = [size for size in page.shaped[2:] if size > 1]  # rows, columns and interleaved samples
    outside = sizes[: len(sizes) - len(inside)]
    codes, shape = "".join(axis for axis, _ in outside), [size for _, size in outside]
    if [size for _, size in sizes[len(outside) :]] != inside or set(codes) & set("YX"):
        raise ValueError(
            f"its axes are {series.axes}, but its pages are not Y and X; save it with those last"
        )
    if series.kind == "shaped" and series.axes == "SYX" and page.photometric == PHOTOMETRIC.RGB:
        note(path, f"its {shape[0]} planes are stored as colours; save frames with photometric='minisblack'")
    if series.kind == "imagej" and _is_plain_stack(series.parent, codes):
        note(path, "ImageJ's slices have no spacing, and are taken as frames unless you give --volume")
        codes = "T"
    elif set(codes) & set(_UNNAMED):
        codes = _name_axes(path, codes, shape, page, options)

    groups = [[n for n, axis in enumerate(codes) if axis in kinds] for kinds in ("T", "Z", _BANDS)]
    views = [n for n, axis in enumerate(codes) if axis not in "TZ" + _BANDS]  # positions, tiles, angles
    order = [axis for group in (views, *groups) for axis in group]
    grouped = [math.prod(shape[axis] for axis in group) for group in groups]
    layers = np.arange(math.prod(shape)).reshape(shape).transpose(order).reshape(-1, *grouped)
    kind = "/".join(TIFF.AXES_NAMES.get(codes[axis], codes[axis]) for axis in views)
    return [
        Stack(f"{series.name} {kind} {n}".strip() if views else series.name, series, x)
        for n, x in enumerate(layers)
    ]


def _is_plain_stack(tiff: Any, codes: str) -> bool:
    """ImageJ calls the pictures of any stack slices, even those of a film."""
    return codes == "Z" and not tiff.imagej_metadata.keys() & {"spacing", "hyperstack"}


def _name_axes(path: Path, codes: str, shape: list[int], page: Any, options: SourceOptions) -> str:
    """An array that was saved without names for its axes is read as a .npy file is."""
    if set(codes) - set(_UNNAMED) or page.samplesperpixel > 1:
        is_one_sequence = sum(axis in "T" + _UNNAMED for axis in codes) == 1
        return "".join("T" if axis in _UNNAMED and is_one_sequence else axis for axis in codes)
    axes = ArrayAxes(path, (*shape, page.imagelength, page.imagewidth), options)
    if axes.row_axis != len(shape):
        raise ValueError("its pages cut across the bands; save it with planarconfig='contig', or as .npy")
    names = iter("TZ")
    return "".join("C" if axis == axes.band_axis else next(names) for axis in range(len(shape)))
