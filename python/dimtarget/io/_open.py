"""Opening a file or folder, whatever its format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._arrays import NpySource
from dimtarget.io._bitmaps import BitmapSource, bitmap_format
from dimtarget.io._coordinates import Coordinates
from dimtarget.io._frame import Frame, Window
from dimtarget.io._notes import note
from dimtarget.io._paths import (
    FRAME_SUFFIXES,
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    StrPath,
    envi_header,
    images_in,
    suffix_of,
)
from dimtarget.io._source import IndexedSource, ReadError, Source, SourceOptions, reading
from dimtarget.io._tiff import TiffSource


def open_source(path: StrPath, **options: Unpack[SourceOptions]) -> Source:
    """Open an image, a video, a stack or a folder of frames.

    Parameters
    ----------
    path
        A picture, a TIFF, .npy, FITS, ENVI or video file, or a folder with one frame a file.
    channel_axis
        The axis of an array that holds bands, where the file does not say. For other files, -1 keeps the
        channels of a clip that looks grey.
    extension
        The number or name of a FITS extension or a TIFF series, or the number of a video stream.
    variance
        A FITS map of variance, error or weight: the number or name of an extension, or another file.
    volumes
        Take a 4-D array as (time, plane, row, col). Its planes come as frames; see `planes`.
    stack
        Take a 3-D array as (frame, row, col), even if it looks like a cube of bands.

    Raises
    ------
    OSError
        The file cannot be opened.
    ReadError
        It is damaged, too large or of another format.
    ImportError
        Its format needs an extra, which the message names.
    """
    if unknown := options.keys() - SourceOptions.__optional_keys__:
        raise TypeError(
            f"unknown option {min(unknown)!r}; there are {', '.join(SourceOptions.__annotations__)}"
        )
    path = Path(path)
    source = _FolderSource(path, options) if path.is_dir() else _file_source(path, options)
    try:
        with reading(path):
            source._open()
            _note_side_files(source)
    except BaseException:
        source.close()
        raise
    return source


def read_frames(
    path: StrPath, *, start: int = 0, stop: int | None = None, **options: Unpack[SourceOptions]
) -> Iterator[Frame]:
    """Yield the frames of `open_source(path, **options)` from `start` up to `stop`, then close it."""
    with open_source(path, **options) as source:
        yield from source.frames(start, stop)


def frames(
    path: StrPath, *, start: int = 0, stop: int | None = None, **options: Unpack[SourceOptions]
) -> Iterator[NDArray[Any]]:
    """Yield each frame as an array, (row, col) or (row, col, band). `read_frames` adds times.

    Where the file marks no data, it is a masked array, which `detect` and `Detector` honour.
    """
    for frame in read_frames(path, start=start, stop=stop, **options):
        if frame.mask is None:
            yield frame.pixels
        else:
            mask = frame.mask[..., None] if frame.channel_axis else frame.mask
            yield np.ma.masked_array(frame.pixels, np.broadcast_to(mask, frame.pixels.shape).copy())


def read_still(path: StrPath, **options: Unpack[SourceOptions]) -> Frame:
    """Read a file that holds one picture; several frames raise `ReadError`."""
    with open_source(path, **options) as source:
        _require_one_frame(source)
        return source.read()


def read_mask(path: StrPath) -> NDArray[np.bool_]:
    """Read a picture as a mask: True where it is neither black nor fully transparent."""
    return marked_pixels(read_still(path))


def marked_pixels(frame: Frame) -> NDArray[np.bool_]:
    marked = np.asarray(np.atleast_3d(frame.pixels).any(axis=-1))
    return marked if frame.mask is None else marked & ~frame.mask


def _note_side_files(source: Source) -> None:
    """GIS programs keep beside a picture what its format has no room for."""
    path, suffix = source.path, source.path.suffix
    if not suffix:
        return
    worlds = map(path.with_suffix, (f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld"))
    sides = [file for file in worlds if file != path and file.is_file() and not source.coordinates]
    sides += filter(Path.is_file, [Path(f"{path}.msk")])
    if (extras := Path(f"{path}.aux.xml")).is_file() and suffix_of(path) in FRAME_SUFFIXES:
        sides += [extras] * bool(re.search(b"<NoDataValue|<GeoTransform", extras.read_bytes()))
    for file in sides:
        note(path, f"{file.name} is not read; gdal_translate -of COG takes it into the picture")


def _require_one_frame(source: Source) -> None:
    if next(source.frames(1), None):  # unlike `count`, this also reports a stack that is cut short
        raise ReadError(f"{source.path}: has several frames where one picture is expected")


def _file_source(path: Path, options: SourceOptions) -> Source:
    """Content decides, not the suffix: public data sets hold JPEG and BMP files named .png.

    The slow and the optional libraries are imported only for their own files.
    """
    with path.open("rb") as file:
        start = file.read(32).ljust(32)
    if start.startswith(b"SIMPLE") or (start[:2] == b"\x1f\x8b" and suffix_of(path) in IMAGE_SUFFIXES):
        from dimtarget.io._fits import FitsSource

        return FitsSource(path, options)
    if options.get("variance") is not None:
        raise ReadError(f"{path}: only FITS files take a variance map")
    kind: type[Source]
    if start.startswith(b"\x93NUMPY"):
        kind = NpySource
    elif start.startswith(b"ENVI") or suffix_of(path) == ".hdr" or envi_header(path):
        from dimtarget.io._envi import EnviSource

        kind = EnviSource
    elif start[:2] in (b"II", b"MM"):
        return TiffSource(path, options)
    elif suffix_of(path) not in VIDEO_SUFFIXES and bitmap_format(start):  # bare MJPEG starts as JPEG
        kind = BitmapSource
    else:
        from dimtarget.io._video import VideoSource

        return VideoSource(path, options)
    if options.get("extension") is not None:
        raise ReadError(f"{path}: only FITS, TIFF and video files take an extension")
    return kind(path, options)


class _FolderSource(IndexedSource):
    def _open(self) -> None:
        self._frame_files = images_in(self.path, FRAME_SUFFIXES)
        if not self._frame_files:
            raise ReadError(
                f"{self.path}: no PNG, TIFF, .npy, FITS, ENVI or other pictures to take as frames"
            )
        self.count, self.is_clip = len(self._frame_files), False
        with self._source(0) as first:
            self.shape, others = first.shape, first.files
        headers = {file.stem for file in self._frame_files if suffix_of(file) == ".hdr"}
        others += sorted(file for file in self.path.iterdir() if {file.name, file.stem} & headers)
        self.files = list(dict.fromkeys([*self._frame_files, *others]))

    def _source(self, index: int) -> Source:
        return open_source(self._frame_files[index], **(self._options | SourceOptions(stack=False)))

    def _read(self, index: int, window: Window | None) -> Frame:
        with self._source(index) as source, reading(source.path):
            _require_one_frame(source)
            frame = (
                source._read(0, window) if isinstance(source, IndexedSource) else source.read(window=window)
            )
            return replace(frame, time=None)

    def _read_coordinates(self, index: int) -> Coordinates | None:
        return self._coordinates_of(index)

    def _coordinates_of(self, index: int) -> Coordinates | None:
        with self._source(index) as source:
            return source._coordinates_of(0)
