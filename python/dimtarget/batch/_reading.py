"""A file's frames as the detector is to see them: masked, and stacked into volumes where that is asked."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget._results import Table
from dimtarget.io._frame import Window
from dimtarget.io._open import marked_pixels
from dimtarget.io._paths import StrPath


class Origin(NamedTuple):
    """What the search needs to know of the file that a frame comes from."""

    is_clip: bool
    frame_rate: float | None = None
    add_sky: Callable[[Table], Table] | None = None


@dataclass(frozen=True)
class Reading:
    """How files are read. `clip` is None where each file decides, and `planes` where it gives the depth."""

    source: io.SourceOptions = field(default_factory=io.SourceOptions)
    mask: NDArray[np.bool_] | Path | None = None
    clip: bool | None = None
    volume: bool = False
    planes: int | None = None
    grey: bool = False

    def inputs(self, *paths: StrPath) -> list[Path]:
        """What is searched as one: each file, and each folder that is a clip."""
        if not self.clip:
            return io.list_images(*paths)
        folders_kept = ([Path(path)] if Path(path).is_dir() else io.list_images(path) for path in paths)
        return list(dict.fromkeys(path for listed in folders_kept for path in listed))

    def open(self, path: Path) -> io.Source:
        return io.open_source(path, **(self.source | io.SourceOptions(volumes=self.volume)))

    def is_clip(self, source: io.Source) -> bool:
        if self.clip and source.count == 1 and source.path.is_file():
            raise ValueError("one picture is not a clip; give the folder of frames")
        if self.clip is not None:
            return self.clip
        return self.count(source) > 1 if self.volume else source.is_clip

    def count(self, source: io.Source) -> int:
        """The number of frames or volumes."""
        if not self.volume or self._has_volume_files(source.path):
            return source.count
        return math.ceil(source.count / self._depth(source))

    def frames(
        self, path: Path, start: int = 0, stop: int | None = None, window: Window | None = None
    ) -> Iterator[tuple[Origin, io.Frame]]:
        with self.open(path) as source:
            if window is None and math.prod(source.shape) > io.MAX_PIXELS:
                raise ValueError(f"a frame of over {io.MAX_PIXELS:,} pixels must be searched in tiles")
            origin = Origin(
                self.is_clip(source), source.frame_rate, source.add_sky if source.has_sky else None
            )
            mask = self.mask_for(source.shape, window)
            frames = (
                self._volumes(source, start, stop)
                if self.volume
                else source.frames(start, stop, window=window)
            )
            for frame in map(partial(as_grey, dims=2 + self.volume), frames) if self.grey else frames:
                if mask is not None and not window:
                    _require_shape(mask.shape, self.shape_of(frame)[-2:])  # a folder's frames may differ
                yield (
                    origin,
                    frame if mask is None else frame.masked(np.broadcast_to(mask, self.shape_of(frame))),
                )

    def mask_for(self, shape: tuple[int, int], window: Window | None = None) -> NDArray[np.bool_] | None:
        if isinstance(self.mask, Path):
            with io.open_source(self.mask) as source:
                _require_shape(source.shape, shape)
                return marked_pixels(source.read(window=window))
        if self.mask is None:
            return None
        _require_shape(self.mask.shape, shape)
        return self.mask[window or ...]

    def shape_of(self, frame: io.Frame) -> tuple[int, ...]:
        """The frame's shape without its bands."""
        return frame.pixels.shape[: 3 if self.volume else 2]

    def _depth(self, source: io.Source) -> int:
        return self.planes or source.planes or source.count

    def _has_volume_files(self, path: Path) -> bool:
        return path.is_dir() and not self.planes

    def _volumes(self, source: io.Source, start: int, stop: int | None) -> Iterator[io.Frame]:
        if self._has_volume_files(source.path):
            for index, file in enumerate(source.files[start:stop], start):
                with self.open(file) as volume:
                    yield _stacked(list(volume.frames()), index)
            return
        depth = self._depth(source)
        planes = source.frames(start * depth, None if stop is None else stop * depth)
        for index in count(start):
            if not (some := list(islice(planes, depth))):
                return
            if len(some) < depth:
                raise ValueError(f"volume {index} has only {len(some)} of {depth} planes")
            yield _stacked(some, index)


def as_grey(frame: io.Frame, dims: int = 2) -> io.Frame:
    """The mean of the bands, if there are any."""
    if frame.pixels.ndim == dims:
        return frame
    bands = frame.pixels.shape[-1]
    return replace(
        frame, pixels=frame.pixels @ np.full(bands, 1 / bands, np.result_type(frame.pixels, np.float32))
    )


def _stacked(planes: list[io.Frame], index: int) -> io.Frame:
    if len(planes) == 1:
        raise ValueError("a volume needs several planes, not one picture")

    def stack(parts: list[NDArray[Any] | None]) -> NDArray[Any] | None:
        given = next((part for part in parts if part is not None), None)
        return None if given is None else np.stack([np.zeros_like(given) if x is None else x for x in parts])

    volume = io.Frame(np.stack([plane.pixels for plane in planes]), index=index)
    return replace(volume, mask=stack([p.mask for p in planes]), variance=stack([p.variance for p in planes]))


def _require_shape(mask: tuple[int, ...], image: tuple[int, ...]) -> None:
    if mask != image:
        sizes = (" x ".join(map(str, reversed(shape))) for shape in (mask, image))
        raise ValueError("the mask is {} pixels, but the image is {}".format(*sizes))
