"""A file's frames as the detector is to see them: masked, and stacked where they make volumes."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget._arrays import band_mean
from dimtarget._examples import with_gaps
from dimtarget._results import Table


class Origin(NamedTuple):
    """What the search needs to know of the file that a frame comes from."""

    is_clip: bool
    dims: int = 2
    frame_rate: float | None = None
    has_times: bool = False
    add_coordinates: Callable[[Table], Table] | None = None


@dataclass(frozen=True)
class Reading:
    """How files are read. Where `clip`, `volume` or `planes` is None, each file decides."""

    source: io.SourceOptions = field(default_factory=io.SourceOptions)
    mask: NDArray[np.bool_] | Path | None = None
    clip: bool | None = None
    volume: bool | None = None
    planes: int | None = None
    grey: bool = False
    frame_rate: float | None = None

    def inputs(self, *paths: io.StrPath) -> list[Path]:
        """What is searched as one: each file, and each folder that is a clip."""
        if not self.clip:
            return io.list_images(*paths)
        folders_kept = ([Path(path)] if Path(path).is_dir() else io.list_images(path) for path in paths)
        return list(dict.fromkeys(path for listed in folders_kept for path in listed))

    def open(self, path: Path) -> io.Source:
        holds_frames = self.clip is not None or self.volume is False
        return io.open_source(
            path, **(self.source | io.SourceOptions(volumes=bool(self.volume), stack=holds_frames))
        )

    def is_volume(self, source: io.Source) -> bool:
        if self.volume is not None:
            return self.volume
        # ImageJ calls the pages of any plain stack its slices, so the user's word on frames comes first.
        pages_are_frames = self.clip is False or (self.clip and source.planes == source.count)
        return source.planes is not None and not pages_are_frames

    def is_clip(self, source: io.Source) -> bool:
        if self.clip and source.count == 1 and source.path.is_file():
            raise ValueError("one picture is not a clip; give the folder of frames")
        if self.clip is not None:
            return self.clip
        return self.count(source) > 1 if self.is_volume(source) else source.is_clip

    def count(self, source: io.Source) -> int:
        """The number of frames or volumes."""
        if not self.is_volume(source) or self._has_volume_files(source.path):
            return source.count
        return math.ceil(source.count / self._depth(source))

    def frames(
        self, path: Path, start: int = 0, stop: int | None = None, window: io.Window | None = None
    ) -> Generator[tuple[Origin, io.Frame], None, None]:
        with self.open(path) as source:
            yield from self.frames_of(source, start, stop, window)

    def frames_of(
        self, source: io.Source, start: int = 0, stop: int | None = None, window: io.Window | None = None
    ) -> Generator[tuple[Origin, io.Frame], None, None]:
        if window is None and math.prod(source.shape) > io.MAX_PIXELS:
            raise ValueError(f"a frame of over {io.MAX_PIXELS:,} pixels must be searched in tiles")
        is_volume = self.is_volume(source)
        origin = Origin(
            self.is_clip(source),
            2 + is_volume,
            source.frame_rate,
            source.has_times,
            source.add_coordinates if source.coordinates else None,
        )
        frames = (
            self._volumes(source, start, stop) if is_volume else source.frames(start, stop, window=window)
        )
        reading = replace(self, mask=self._mask_in(window, source.shape)) if window else self
        yield from reading.prepared(origin, frames)

    def prepared(self, origin: Origin, frames: Iterable[io.Frame]) -> Iterator[tuple[Origin, io.Frame]]:
        """With the user's mask and rate, and in grey if that is asked. The core has no coloured volumes."""
        if self.frame_rate:
            origin = origin._replace(frame_rate=self.frame_rate, has_times=True)
        for frame in frames:
            if self.frame_rate:
                frame = replace(frame, time=frame.index / self.frame_rate)
            if frame.pixels.ndim > origin.dims and (self.grey or origin.dims == 3):
                frame = replace(frame, pixels=band_mean(frame.pixels))
            shape = frame.pixels.shape[: origin.dims]
            mask = self._mask_in(None, shape[-2:])
            yield origin, frame if mask is None else frame.masked(np.broadcast_to(mask, shape))

    def _mask_in(self, window: io.Window | None, shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
        if isinstance(self.mask, Path):
            with io.open_source(self.mask) as source:
                _require_shape(source.shape, shape)
                return io.marked_pixels(source.read(window=window))
        if self.mask is None:
            return None
        _require_shape(self.mask.shape, shape)
        return self.mask[window or ...]

    def _depth(self, source: io.Source) -> int:
        return self.planes or source.planes or source.count

    def _has_volume_files(self, path: Path) -> bool:
        return path.is_dir() and not self.planes

    def _volumes(self, source: io.Source, start: int, stop: int | None) -> Iterator[io.Frame]:
        if self._has_volume_files(source.path):
            for index, file in enumerate(source.files[: source.count][start:stop], start):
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


def grey_frames(path: io.StrPath) -> Iterator[NDArray[Any]]:
    """Yield each picture of a file as a 2-D array: the mean of its bands, with NaN where it has no data."""
    reading = Reading(grey=True, volume=False)
    with io.open_source(path) as source:
        for _, frame in reading.frames_of(source):
            yield with_gaps(frame.pixels, frame.mask)


def _stacked(planes: list[io.Frame], index: int) -> io.Frame:
    if len(planes) == 1:
        raise ValueError("a volume needs several planes, not one picture")

    def stack(parts: list[NDArray[Any] | None]) -> NDArray[Any] | None:
        given = next((part for part in parts if part is not None), None)
        return None if given is None else np.stack([np.zeros_like(given) if x is None else x for x in parts])

    volume = io.Frame(np.stack([plane.pixels for plane in planes]), index=index, time=planes[0].time)
    return replace(volume, mask=stack([p.mask for p in planes]), variance=stack([p.variance for p in planes]))


def _require_shape(mask: tuple[int, ...], image: tuple[int, ...]) -> None:
    if mask != image:
        sizes = (" x ".join(map(str, reversed(shape))) for shape in (mask, image))
        raise ValueError("the mask is {} pixels, but the image is {}".format(*sizes))
