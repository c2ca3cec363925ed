"""The one loop from frames to the detector."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dimtarget import io
from dimtarget._array_search import fit_calibration, search_array
from dimtarget._calibration import Calibration
from dimtarget._detector import Detector
from dimtarget._layout import Frames, arrange
from dimtarget._results import Summary, Table
from dimtarget.batch._journal import Incidental
from dimtarget.batch._reading import Origin, Reading


class FrameResult(NamedTuple):
    """The rows and the summary of the frame at index `number` of its file.

    `frame` is there only while it is in memory anyway; workers and journals do without it. With
    `alarms_per_hour`, `tracks` has each live track's id and velocity, and its class if there is a classifier.
    """

    number: int
    time: float | None
    frame_rate: float | None
    is_clip: bool
    found: Table
    summary: Summary
    frame: io.Frame | None = None
    tracks: Table | None = None


class SearchError(ValueError):
    """One file failed, and the message names it. `results` are those of the frames before the fault."""

    results: Iterable[FrameResult] = ()


@dataclass(frozen=True)
class Search:
    """The detector's options, and how files are read."""

    options: Mapping[str, Any]
    reading: Reading = field(default_factory=Reading)
    threads: Incidental = field(default=Incidental(None))

    def results(
        self, frames: Iterable[tuple[Origin, io.Frame]], window: io.Window | None = None
    ) -> Iterator[FrameResult]:
        """`window` is where the frames lie in their file, to which the positions refer."""
        detector, has_alarms = None, "alarms_per_hour" in self.options
        for origin, frame in frames:
            options = {**self.options, **_layout(origin, frame), "threads": self.threads.value}
            maps: dict[str, Any] = {"mask": frame.mask, "variance": frame.variance}
            tracks = None
            if has_alarms:
                require_timed_clip(origin.is_clip, frame.time is not None)
            if origin.is_clip:
                detector = detector or Detector(**options)
                found, summary = detector.push(frame.pixels, time=frame.time, **maps), detector.summary
                tracks = _live_tracks(detector) if has_alarms else None
            else:
                found, summary = search_array(frame.pixels, **maps, **options)
            found = _in_file_terms(found, origin, frame, window)
            yield FrameResult(
                frame.index, frame.time, origin.frame_rate, origin.is_clip, found, summary, frame, tracks
            )

    def calibration(self, clean: io.StrPath) -> Calibration:
        """Fitted to every frame of a file or folder."""
        reading = replace(self.reading, clip=False) if self.reading.clip else self.reading
        frames = (item for file in io.list_images(clean) for item in reading.frames(file))

        def arranged() -> Iterator[Frames]:
            first = None
            for origin, frame in frames:
                layout = _layout(origin, frame)
                if layout != (first := first or layout):
                    raise ValueError("the frames to calibrate on must be all grey or all colour")
                yield arrange(frame.pixels, [frame.mask], frame.variance, **layout)

        return fit_calibration(arranged(), {**self.options, "threads": self.threads.value})


def require_timed_clip(is_clip: bool, has_times: bool) -> None:
    if not is_clip:
        raise ValueError("alarms need a clip, not stills; for a folder of frames, give --clip (clip=True)")
    if not has_times:
        raise ValueError("alarms need times, and these frames have none; give --frame-rate N (frame_rate=N)")


def _live_tracks(detector: Detector) -> Table:
    """Only the columns that hold whichever frame the detector started at."""
    tracks = detector.tracks
    names = (x for x in tracks.dtype.names or () if x in ("track", "class", "probability") or "velocity" in x)
    return io.add_columns(np.empty(len(tracks), []), {name: tracks[name] for name in names})


def _layout(origin: Origin, frame: io.Frame) -> dict[str, Any]:
    return {"spatial_dims": origin.dims, "channel_axis": -1 if frame.pixels.ndim > origin.dims else None}


def _in_file_terms(found: Table, origin: Origin, frame: io.Frame, window: io.Window | None) -> Table:
    found["frame"] = frame.index
    for axis, span in zip(("row", "col"), window or (), strict=False):
        found[axis] += span.start
    if origin.has_times:
        found = io.add_columns(found, {"time": np.full(len(found), frame.time, float)})
    return origin.add_coordinates(found) if origin.add_coordinates else found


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
