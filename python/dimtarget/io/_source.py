"""What the reader of every format offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._frame import Frame, Window, is_grey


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


class Source(ABC):
    """The frames of a file or folder, from `open_source`. Use it in a `with` block, from one thread.

    Attributes
    ----------
    path
        The file or folder.
    files
        Every file that is read, for `inputs=` of the writers.
    shape
        (height, width) of the first frame, from the header.
    frame_rate
        Frames a second of a video; otherwise None.
    planes
        How many frames in a row make one volume, if the file says so; otherwise None.
    """

    shape: tuple[int, int]
    frame_rate: float | None = None
    planes: int | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = [path]
        self._resources = ExitStack()

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of frames. A trimmed or truncated video may give fewer than it declares."""

    @property
    def is_clip(self) -> bool:
        """Whether the frames follow one another in time. A folder does not say so."""
        return self.count > 1

    @property
    def has_sky(self) -> bool:
        """Whether the header has celestial coordinates, for `add_sky`."""
        return False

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

    def add_sky(self, found: NDArray[np.void]) -> NDArray[np.void]:
        """`found` with `ra` and `dec` (ICRS, degrees) if the header gives them; else as it is."""
        return found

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


class IndexedSource(Source):
    """A source in which any frame can be read on its own."""

    @abstractmethod
    def _read(self, index: int, window: Window | None) -> Frame:
        """A frame with the channels that are stored."""

    def _frames(self, start: int, stop: int | None, window: Window | None) -> Iterator[Frame]:
        for index in range(self.count)[start:stop]:
            frame = self._read(index, window)
            # One grey window or frame says nothing of the rest, and they must all keep one shape.
            if window is None and frame.channel_axis and is_grey(frame.pixels) and not self._has_colour:
                frame = replace(frame, pixels=np.ascontiguousarray(frame.pixels[..., 0]))
            yield replace(frame, index=index)

    @cached_property
    def _has_colour(self) -> bool:
        return self.count > 1 and any(map(self._is_colour, {0, self.count // 2, self.count - 1}))

    def _is_colour(self, index: int) -> bool:
        try:
            with reading(self.path):
                return not is_grey(self._read(index, None).pixels)
        except ReadError:  # raised again when this frame's turn comes
            return False
