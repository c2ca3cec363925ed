"""The outputs that show pixels: pictures, a video and the review page."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget._confirmation import USUAL_ALARMS_PER_HOUR, least_track_score, with_confirmed, would_confirm
from dimtarget._results import Table
from dimtarget.batch._job import Job
from dimtarget.batch._search import FrameResult

_MIN_VIDEO_SIDE = 600
_USUAL_FRAME_RATE = 25


class Shot(NamedTuple):
    """A frame to show. `classes` is the clip's table of classified tracks, if there is one."""

    path: Path
    result: FrameResult
    pixels: NDArray[np.generic]
    mask: NDArray[np.bool_] | None
    classes: Table | None

    def rows(self) -> Table:
        """A clip that was searched without a rate of alarms shows what the usual rate would confirm."""
        result, pixels = self.result, self.result.summary.valid_pixels
        if result.tracks is not None or not result.is_clip or not pixels:
            return result.found
        least = least_track_score(USUAL_ALARMS_PER_HOUR, pixels, result.frame_rate or _USUAL_FRAME_RATE)
        return with_confirmed(result.found, would_confirm(result.found, least))

    def verdicts(self) -> Table:
        """The classified track of each row."""
        assert self.classes is not None
        return self.classes[np.searchsorted(self.classes["track"], self.result.found["track"])]

    def labels(self) -> dict[int, str]:
        """The classes from the whole clip, or else those known so far."""
        live = self.result.tracks
        if self.classes is None and live is not None and "class" in (live.dtype.names or ()):
            known = live[live["class"] != "unknown"][["track", "class", "probability"]].tolist()
            return {track: f"{name} {p:.0%}" for track, name, p in known}
        if self.classes is None or not self.result.is_clip:
            return {}
        verdicts = self.verdicts()[["track", "class", "probability", "group"]].tolist()
        return {track: f"{name} {p:.0%}, group {group}" for track, name, p, group in verdicts if name}


View: TypeAlias = Callable[[Shot], None]


def flattened(
    frame: io.Frame, result: FrameResult, job: Job
) -> tuple[NDArray[np.generic], NDArray[np.bool_] | None]:
    """Pixels and mask to draw. A volume shows its extreme value along each line through the planes."""
    if "plane" not in (result.found.dtype.names or ()):
        return frame.pixels, frame.mask
    extreme = np.fmin if job._search.options.get("polarity") == "dark" else np.fmax
    return extreme.reduce(frame.pixels), None if frame.mask is None else np.asarray(frame.mask.all(axis=0))


@contextmanager
def pictures_view(folder: Path, _: Job, inputs: Sequence[io.StrPath]) -> Iterator[View]:
    from dimtarget import plot

    if folder.is_file():
        raise ValueError(f"{folder} is a file; --pictures takes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    # Only these can be written over, and comparing each picture with every input would be slow.
    inputs = [path for path in inputs if "-marked" in Path(path).resolve().name.casefold()]
    uses: Counter[str] = Counter()

    def save(shot: Shot) -> None:
        number = shot.result.number
        name = (
            shot.path.absolute().stem
            + (f"-frame{number}" if number or shot.result.is_clip else "")
            + "-marked"
        )
        uses[name.casefold()] += 1  # a.png and a.tif, or two folders, can share a stem
        if (use := uses[name.casefold()]) > 1:
            name += f"-{use}"
        picture = plot.mark(shot.pixels, shot.rows(), mask=shot.mask, labels=shot.labels())
        with io.atomic_write(folder / f"{name}.png", inputs=inputs) as stream:
            picture.save(stream, "PNG", compress_level=1)

    yield save


@contextmanager
def video_view(path: Path, job: Job, inputs: Sequence[io.StrPath]) -> Iterator[View]:
    from dimtarget import plot

    if len(job.paths) > 1:
        raise ValueError("--video takes one clip; for a folder of frames, add --clip")
    frame_rate = next((each.frame_rate for each in job._inputs), None)
    marker = None
    with io.video_writer(path, frame_rate=frame_rate or _USUAL_FRAME_RATE, inputs=inputs) as video:

        def write(shot: Shot) -> None:
            nonlocal marker
            marker = marker or plot.Marker(zoom=-(-_MIN_VIDEO_SIDE // max(shot.pixels.shape[:2])))
            video.write(marker.draw(shot.pixels, shot.rows(), mask=shot.mask, labels=shot.labels()))

        yield write


@contextmanager
def report_view(path: Path, job: Job, inputs: Sequence[io.StrPath]) -> Iterator[View]:
    from dimtarget.report import Report

    if path.suffix.lower() not in (".html", ".htm"):  # `--report *.png` would destroy the first image
        raise ValueError(f"{path}: the review page's name must end in .html")
    if any(each.is_volume for each in job._inputs):
        raise ValueError("--report shows 2-D frames, not volumes; use --pictures or --video")
    title = job.paths[0].name if len(job.paths) == 1 and job._stream is None else "Detections"
    report = None

    def add(shot: Shot) -> None:
        nonlocal report
        found, summary = shot.result.found, shot.result.summary
        pfa = summary.expected_false / summary.valid_pixels if summary.valid_pixels else None
        report = report or Report(pfa=job._search.options.get("pfa") or pfa, title=title)
        if shot.classes is not None and shot.result.is_clip:
            verdicts = shot.verdicts()
            found = io.add_columns(found, {name: verdicts[name] for name in ("class", "probability")})
        report.add(shot.pixels, found, name=str(shot.path), frame=shot.result.number, mask=shot.mask)

    with io.atomic_write(path, inputs=inputs) as stream:
        yield add
        stream.write((report or Report()).html().encode())
