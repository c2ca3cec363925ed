"""The outputs of `dimtarget detect` that show pixels: pictures, a video and the review page."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget._results import Table
from dimtarget.batch._search import FrameResult
from dimtarget.cli._search import Job
from dimtarget.io._columns import add_columns

_MIN_VIDEO_SIDE = 600
_USUAL_FRAME_RATE = 25


class Shot(NamedTuple):
    """A frame to show. `classes` is the clip's table of classified tracks, if there is one."""

    path: Path
    result: FrameResult
    pixels: NDArray[np.generic]
    mask: NDArray[np.bool_] | None
    classes: Table | None

    def verdicts(self) -> Table:
        """The classified track of each row."""
        assert self.classes is not None
        return self.classes[np.searchsorted(self.classes["track"], self.result.found["track"])]

    def labels(self) -> dict[int, str]:
        if self.classes is None or not self.result.is_clip:
            return {}
        verdicts = self.verdicts()[["track", "class", "probability", "group"]].tolist()
        return {track: f"{name} {p:.0%}, group {group}" for track, name, p, group in verdicts if name}


View: TypeAlias = Callable[[Shot], None]


def wanted_views(args: argparse.Namespace, job: Job) -> Iterator[AbstractContextManager[View]]:
    if args.report:
        yield _report(args.report, job)
    if args.video:
        yield _video(args.video, job)
    if args.pictures:
        yield _pictures(args.pictures, job.inputs)


def flattened(frame: io.Frame, job: Job) -> tuple[NDArray[np.generic], NDArray[np.bool_] | None]:
    """Pixels and mask to draw. A volume shows its extreme value along each line through the planes."""
    if not job.search.reading.volume:
        return frame.pixels, frame.mask
    extreme = np.fmin if job.search.options["polarity"] == "dark" else np.fmax
    return extreme.reduce(frame.pixels), None if frame.mask is None else np.asarray(frame.mask.all(axis=0))


@contextmanager
def _pictures(folder: Path, inputs: Sequence[Path]) -> Iterator[View]:
    from dimtarget import plot

    if folder.is_file():
        raise ValueError(f"{folder} is a file; --pictures takes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    # Only these can be written over, and comparing each picture with every input would be slow.
    inputs = [path for path in inputs if "-marked" in path.resolve().name.casefold()]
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
        picture = plot.mark(shot.pixels, shot.result.found, mask=shot.mask, labels=shot.labels())
        with io.atomic_write(folder / f"{name}.png", inputs=inputs) as stream:
            picture.save(stream, "PNG", compress_level=1)

    yield save


@contextmanager
def _video(path: Path, job: Job) -> Iterator[View]:
    from dimtarget import plot

    if len(job.paths) > 1:
        raise ValueError("--video takes one clip; for a folder of frames, add --clip")
    frame_rate = None
    with (
        suppress(OSError, ValueError),
        job.search.reading.open(job.paths[0]) as source,
    ):  # the search reports it
        frame_rate = source.frame_rate
    marker = None
    with io.video_writer(path, frame_rate=frame_rate or _USUAL_FRAME_RATE, inputs=job.inputs) as video:

        def write(shot: Shot) -> None:
            nonlocal marker
            marker = marker or plot.Marker(zoom=-(-_MIN_VIDEO_SIDE // max(shot.pixels.shape[:2])))
            video.write(marker.draw(shot.pixels, shot.result.found, mask=shot.mask, labels=shot.labels()))

        yield write


@contextmanager
def _report(path: Path, job: Job) -> Iterator[View]:
    from dimtarget.report import Report

    if job.search.reading.volume:
        raise ValueError("--report shows 2-D frames, not volumes; use --pictures or --video")
    title = job.paths[0].name if len(job.paths) == 1 and not job.is_live else "Detections"
    report = None

    def add(shot: Shot) -> None:
        nonlocal report
        found, summary = shot.result.found, shot.result.summary
        pfa = summary.expected_false / summary.valid_pixels if summary.valid_pixels else None
        report = report or Report(pfa=job.search.options["pfa"] or pfa, title=title)
        if shot.classes is not None and shot.result.is_clip:
            verdicts = shot.verdicts()
            found = add_columns(found, {name: verdicts[name] for name in ("class", "probability")})
        report.add(shot.pixels, found, name=str(shot.path), frame=shot.result.number, mask=shot.mask)

    with io.atomic_write(path, inputs=job.inputs) as stream:
        yield add
        stream.write((report or Report()).html().encode())
