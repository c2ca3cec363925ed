"""Opening a file or folder, whatever its format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._arrays import NpySource
from dimtarget.io._bitmaps import BITMAPS, BitmapSource
from dimtarget.io._frame import Frame, Window
from dimtarget.io._paths import FRAME_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES, StrPath, files_in, suffix_of
from dimtarget.io._source import IndexedSource, ReadError, Source, reading
from dimtarget.io._tiff import TiffSource


class SourceOptions(TypedDict, total=False):
    """The options of `open_source`."""

    channel_axis: int | None
    extension: int | str | None
    variance: int | StrPath | None
    volumes: bool


def open_source(path: StrPath, **options: Unpack[SourceOptions]) -> Source:
    """Open an image, a video, a stack or a folder of frames.

    Parameters
    ----------
    path
        A PNG, JPEG, BMP, TIFF, .npy, FITS, ENVI or video file, or a folder with one frame a file.
    channel_axis
        The axis of a .npy or FITS array that holds bands. Other formats say so themselves.
    extension
        The number or name of a FITS extension. The default is the first that holds an image.
    variance
        A FITS variance map: the number or name of an extension, or the path of another file.
    volumes
        Take a 4-D .npy or FITS array as (time, plane, row, col). Its planes come as frames; see `planes`.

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
    """Yield each frame as an array, (row, col) or (row, col, band). `read_frames` adds masks and times."""
    for frame in read_frames(path, start=start, stop=stop, **options):
        yield frame.pixels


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


def _require_one_frame(source: Source) -> None:
    if next(source.frames(1), None):  # unlike `count`, this also reports a stack that is cut short
        raise ReadError(f"{source.path}: has several frames where one picture is expected")


def _file_source(path: Path, options: SourceOptions) -> Source:
    """Content decides, not the suffix: public data sets hold JPEG and BMP files named .png.

    The slow and the optional libraries are imported only for their own files.
    """
    with path.open("rb") as file:
        start = file.read(6)
    if start == b"SIMPLE" or (start[:2] == b"\x1f\x8b" and suffix_of(path) in IMAGE_SUFFIXES):
        from dimtarget.io._fits import FitsSource

        return FitsSource(path, **options)
    if options.get("extension") is not None or options.get("variance") is not None:
        raise ReadError(f"{path}: only FITS files take an extension or a variance map")
    if start == b"\x93NUMPY":
        return NpySource(
            path, channel_axis=options.get("channel_axis"), volumes=options.get("volumes", False)
        )
    if header := path if start[:4] == b"ENVI" else _envi_header(path):
        from dimtarget.io._envi import EnviSource

        return EnviSource(path, header)
    if start[:2] in (b"II", b"MM"):
        return TiffSource(path)
    if start[:2] in BITMAPS and suffix_of(path) not in VIDEO_SUFFIXES:  # bare MJPEG starts as a JPEG does
        return BitmapSource(path, BITMAPS[start[:2]])
    from dimtarget.io._video import VideoSource

    return VideoSource(path)


def _envi_header(path: Path) -> Path | None:
    """ENVI data can start with any bytes; only the header beside it tells what it is."""
    if suffix_of(path) in IMAGE_SUFFIXES:
        return None
    names = (stem + suffix for stem in (path.name, path.stem) for suffix in (".hdr", ".HDR"))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


class _FolderSource(IndexedSource):
    def __init__(self, path: Path, options: SourceOptions) -> None:
        super().__init__(path)
        self._options = options
        self.files = files_in(path, FRAME_SUFFIXES)
        if not self.files:
            raise ReadError(f"{path}: no PNG, TIFF, JPEG, BMP, .npy, FITS or ENVI files to take as frames")

    @property
    def count(self) -> int:
        return len(self.files)

    @property
    def is_clip(self) -> bool:
        return False

    def _open(self) -> None:
        with open_source(self.files[0], **self._options) as first:
            self.shape = first.shape

    def _read(self, index: int, window: Window | None) -> Frame:
        with open_source(self.files[index], **self._options) as source, reading(source.path):
            _require_one_frame(source)
            return (
                source._read(0, window) if isinstance(source, IndexedSource) else source.read(window=window)
            )
