"""The detector on the frames of one file, or of a piece of it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import dimtarget as dt
from dimtarget import io
from dimtarget._results import Summary, Table
from dimtarget.batch._journal import Incidental
from dimtarget.batch._reading import Origin, Reading
from dimtarget.batch._variance import in_image_units, standardised
from dimtarget.io._frame import Window


class FrameResult(NamedTuple):
    """`frame` is there only while it is in memory anyway; workers and journals do without it."""

    number: int
    time: float | None
    frame_rate: float | None
    is_clip: bool
    found: Table
    summary: Summary
    frame: io.Frame | None = None


class SearchError(ValueError):
    """One file failed, and the message names it. `results` are those of the frames before the fault."""

    results: Iterable[FrameResult] = ()


@dataclass(frozen=True)
class Search:
    """The detector's options and how files are read. `false_per_frame` takes the place of `pfa`."""

    options: Mapping[str, Any]
    reading: Reading = field(default_factory=Reading)
    false_per_frame: float | None = None
    threads: Incidental = field(default=Incidental(None))

    def results(
        self, frames: Iterable[tuple[Origin, io.Frame]], window: Window | None = None
    ) -> Iterator[FrameResult]:
        """`window` is where the frames lie in their file, to which the positions refer."""
        detector = None
        for origin, frame in frames:
            pixels = self.pixels_of(frame)
            if origin.is_clip:
                detector = detector or dt.Detector(**self._options_for(frame))
                found, summary = detector.push(pixels, time=frame.time, mask=frame.mask), detector.summary
            else:
                options = self._options_for(frame)
                found, summary = dt.detect(pixels, mask=frame.mask, return_summary=True, **options)
            if frame.variance is not None:
                found = in_image_units(found, frame, partial(self._unweighted, frame))
            found["frame"] = frame.index
            for axis, span in zip(("row", "col"), window or (), strict=False):
                found[axis] += span.start
            found = origin.add_sky(found) if origin.add_sky else found
            yield FrameResult(
                frame.index, frame.time, origin.frame_rate, origin.is_clip, found, summary, frame
            )

    def pixels_of(self, frame: io.Frame) -> np.ndarray[Any, Any]:
        return frame.pixels if frame.variance is None else standardised(frame)

    def layout_of(self, frame: io.Frame) -> dict[str, Any]:
        dims = len(self.reading.shape_of(frame))
        return {"spatial_dims": dims, "channel_axis": -1 if frame.pixels.ndim > dims else None}

    def valid_pixels(self, frame: io.Frame) -> np.ndarray[Any, Any]:
        finite = np.isfinite(frame.pixels).reshape(*self.reading.shape_of(frame), -1).all(axis=-1)
        return np.asarray(finite if frame.mask is None else finite & ~frame.mask)

    def _options_for(self, frame: io.Frame) -> dict[str, Any]:
        options = {**self.options, **self.layout_of(frame), "threads": self.threads.value}
        if self.false_per_frame is not None:
            valid = int(self.valid_pixels(frame).sum()) or math.prod(self.reading.shape_of(frame))
            options["pfa"] = spread_over(self.false_per_frame, valid)
        return options

    def _unweighted(self, frame: io.Frame) -> Table:
        options = self._options_for(frame)
        options["moving_only"] = False
        found: Table = dt.detect(frame.pixels, mask=frame.mask, **options)
        return found


def spread_over(false_per_frame: float, pixels: int) -> float:
    if false_per_frame >= pixels:
        raise ValueError(f"the false count a frame must be below the {pixels:,} valid pixels")
    return false_per_frame / pixels


@dataclass(frozen=True)
class Piece:
    """A task: a file's frames from `start` up to `stop`, or the `window` around a mosaic's `tile`."""

    search: Search
    path: Path
    start: int = 0
    stop: int | None = None
    window: Window | None = None
    tile: Window | None = None

    def __call__(self) -> list[FrameResult]:
        results: list[FrameResult] = []
        try:
            results.extend(result._replace(frame=None) for result in self.results(self.frames()))
        except SearchError as error:
            error.results = results
            raise
        return results

    def frames(self) -> Iterator[tuple[Origin, io.Frame]]:
        return self.search.reading.frames(self.path, self.start, self.stop, self.window)

    def results(self, frames: Iterable[tuple[Origin, io.Frame]]) -> Iterator[FrameResult]:
        with blaming(self.path):
            for result in self.search.results(frames, self.window):
                yield self._of_tile(result) if self.tile else result

    def _of_tile(self, result: FrameResult) -> FrameResult:
        """Count the pixels of the overlap only for the tile that owns them."""
        assert self.window and self.tile and result.frame
        inner = (
            slice(t.start - w.start, t.stop - w.start) for t, w in zip(self.tile, self.window, strict=True)
        )
        summary, valid = result.summary, int(self.search.valid_pixels(result.frame)[tuple(inner)].sum())
        expected = summary.expected_false * valid / (summary.valid_pixels or 1)
        return result._replace(
            summary=replace(summary, valid_pixels=valid, expected_false=expected), frame=None
        )


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn what a bad file can cause into a `SearchError`."""
    try:
        yield
    except (io.ReadError, SearchError) as error:
        raise SearchError(str(error)) from error
    except (OSError, ValueError, TypeError, MemoryError, ImportError) as error:
        cause = "not enough memory" if isinstance(error, MemoryError) else getattr(error, "strerror", None)
        raise SearchError(f"{path}: {cause or error}") from error
