"""What the reader of every format offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._columns import add_columns
from dimtarget.io._coordinates import SKY, Coordinates
from dimtarget.io._frame import Frame, Window, is_grey
from dimtarget.io._notes import note
from dimtarget.io._paths import StrPath

SHORT_CLIP = 2**24  # pixels in all; up to here, every frame is looked at to tell grey from colour


class SourceOptions(TypedDict, total=False):
    """The options of `open_source`."""

    channel_axis: int | None
    extension: int | str | None
    variance: int | StrPath | None
    volumes: bool
    stack: bool


class ReadError(ValueError):
    """A file is damaged, too large or of an unknown kind. The message names the file and the cause."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name `path` in whatever goes wrong: each codec has exception types of its own."""
    try:
        yield
    except (ReadError, ImportError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise ReadError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional package into its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        command = f'pip install ".[{extra}]"'
        raise ImportError(
            f"{extra.upper()} files need an extra: in dimtarget's folder, run {command}"
        ) from error


def late_colour(index: int) -> ValueError:
    return ValueError(
        f"colour appears in frame {index} of a clip that was taken as grey; "
        "give channel_axis=-1 (--channel-axis -1) to read it all in colour"
    )


class Source(ABC):
    """The frames of a file or folder, from `open_source`. Use it in a `with` block, from one thread.

    Attributes
    ----------
    path
        The file or folder.
    files
        Every file that is read, for `inputs=` of the writers. A folder's frames come first, in order.
    count
        The number of frames. A truncated video may give fewer than it declares.
    shape
        (height, width) of the first frame, as it is shown.
    planes
        How many frames in a row make one volume, if the file says so; otherwise None.
    frame_rate
        Frames a second of a video or an animation, on average if they come unevenly; otherwise None.
    """

    count: int
    shape: tuple[int, int]
    planes: int | None = None
    frame_rate: float | None = None
    _headers = 1  # with coordinates: one for all frames, or one for each

    def __init__(self, path: Path, options: SourceOptions) -> None:
        self.path = path
        self.files = [path]
        self._options = options
        self._resources = ExitStack()

    @cached_property
    def is_clip(self) -> bool:
        """Whether the frames follow one another in time. A folder does not say so."""
        return self.count > 1

    @property
    def has_times(self) -> bool:
        """Whether the frames have a `time`."""
        return self.frame_rate is not None

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The columns that `add_coordinates` adds: ("ra", "dec"), ("map_x", "map_y") or none."""
        return next((each.names for each in self._coordinates if each), ())

    @property
    def has_sky(self) -> bool:
        """Whether the header has celestial coordinates, for `add_sky`."""
        return self.coordinates == SKY

    def frames(
        self, start: int = 0, stop: int | None = None, *, window: Window | None = None
    ) -> Iterator[Frame]:
        """Yield the frames from `start` up to `stop`, decoding one at a time.

        `window`, such as `np.s_[0:512, 1024:2048]`, picks rows and columns of each frame.
        A damaged file gives the frames before the damage and then raises `ReadError`.
        """
        if start < 0 or (stop is not None and stop < start):
            raise ValueError(f"frames need 0 <= start <= stop, not start={start} and stop={stop}")
        with reading(self.path):
            yield from self._frames(start, stop, window)

    def read(self, index: int = 0, *, window: Window | None = None) -> Frame:
        """One frame, or a window of it."""
        for frame in self.frames(index, index + 1, window=window):
            return frame
        raise ReadError(f"{self.path}: has no frame {index}")

    def add_coordinates(self, found: NDArray[np.void]) -> NDArray[np.void]:
        """`found` with the place of each `row` and `col` on the sky or the map, if the header gives one.

        Where each frame has a header of its own, the `frame` column picks it; one without gives NaN.
        """
        if not (names := self.coordinates):
            return found
        frames = found["frame"] if "frame" in (found.dtype.names or ()) else np.zeros(len(found), int)
        places = np.full((2, len(found)), np.nan)
        for index in np.unique(frames).tolist():
            if (coordinates := self._coordinates_of(index)) and coordinates.names == names:
                rows = found[frames == index]
                places[:, frames == index] = coordinates.of(
                    rows["row"].astype(float), rows["col"].astype(float)
                )
        return add_columns(found, dict(zip(names, places, strict=True)))

    def add_sky(self, found: NDArray[np.void]) -> NDArray[np.void]:
        """`found` with `ra` and `dec` (ICRS, degrees) if the header gives them; else as it is."""
        return self.add_coordinates(found) if self.has_sky else found

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def _open(self) -> None:
        """Read the header. Whatever is put in `_resources` is closed even if this fails."""

    @abstractmethod
    def _frames(self, start: int, stop: int | None, window: Window | None) -> Iterator[Frame]: ...

    @cached_property
    def _coordinates(self) -> list[Coordinates | None]:
        """They are kept, so that they outlast the open file."""
        return list(map(self._usable_coordinates, range(self._headers)))

    def _coordinates_of(self, index: int) -> Coordinates | None:
        return self._coordinates[index % self._headers]

    def _usable_coordinates(self, index: int) -> Coordinates | None:
        try:
            return self._read_coordinates(index)
        except Exception as error:  # whatever is wrong with the header, the pixels can be searched
            cause = " ".join(str(error).split()) or type(error).__name__
            note(self.path, f"the header's coordinates are left out: {cause}")
            return None

    def _read_coordinates(self, index: int) -> Coordinates | None:
        return None


class IndexedSource(Source):
    """A source in which any frame can be read on its own."""

    def __init__(self, path: Path, options: SourceOptions) -> None:
        super().__init__(path, options)
        self._greys: dict[int, Frame] = {}  # looked at for colour, and kept so as to decode them only once

    @abstractmethod
    def _read(self, index: int, window: Window | None) -> Frame:
        """A frame with the channels that are stored."""

    def _frames(self, start: int, stop: int | None, window: Window | None) -> Iterator[Frame]:
        for index in range(self.count)[start:stop]:
            frame = (None if window else self._greys.pop(index, None)) or self._read(index, window)
            # One grey window or frame says nothing of the rest, and a clip must keep one shape.
            if window is None and frame.channel_axis and not self._keeps_bands:
                frame = _as_grey(frame) or frame
                if frame.channel_axis and self.is_clip:
                    raise late_colour(index)
            yield replace(frame, index=index)

    @cached_property
    def _keeps_bands(self) -> bool:
        if self.count == 1:
            return False
        if self._options.get("channel_axis") is not None:
            return True
        is_short = self.count * self.shape[0] * self.shape[1] <= SHORT_CLIP
        greys = {}
        for index in range(self.count) if is_short else (0, self.count // 2, self.count - 1):
            with suppress(ReadError), reading(self.path):  # raised again when this frame's turn comes
                if (grey := _as_grey(self._read(index, None))) is None:
                    return True
                if is_short and grey.pixels.shape == self.shape:  # a folder may hold far larger ones
                    greys[index] = grey
        self._greys = greys
        return False


def _as_grey(frame: Frame) -> Frame | None:
    first = np.atleast_3d(frame.pixels)[..., 0]
    return replace(frame, pixels=np.ascontiguousarray(first)) if is_grey(frame.pixels) else None
