"""Everything that `dimtarget detect` writes."""

import argparse
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

import dimtarget as dt
from dimtarget import io
from dimtarget._options import core_options
from dimtarget._results import Table
from dimtarget.batch._local import read_ahead
from dimtarget.batch._search import FrameResult
from dimtarget.cli import _stages
from dimtarget.cli._messages import say
from dimtarget.cli._search import Job
from dimtarget.cli._tally import Tally
from dimtarget.cli._views import Shot, flattened, wanted_views
from dimtarget.io._columns import add_columns
from dimtarget.io._paths import FITS_SUFFIXES, VIDEO_SUFFIXES, suffix_of

if TYPE_CHECKING:
    from dimtarget.groups import TrackClassifier

_NOT_SETTINGS = ("run", "paths", "output", "tracks", "pictures", "video", "report")


class Outputs:
    """Opens every file before the search starts, so that a bad name costs no work. `stack` finishes them."""

    def __init__(self, args: argparse.Namespace, job: Job, stack: ExitStack) -> None:
        self.tally = Tally()
        self._job = job
        self._classifier: TrackClassifier | None = args.classifier and _stages.model(
            "classifier", args.classifier, dt.groups.TrackClassifier
        )
        self._extra_columns = _extra_columns(job)
        settings = {name: value for name, value in vars(args).items() if name not in _NOT_SETTINGS}
        if not args.false_per_frame:
            settings["pfa"] = cast(Any, core_options({"pfa": args.pfa})).pfa
        shared: dict[str, Any] = {"options": settings, "inputs": job.inputs}
        # The table is entered last, so that it is finished first.
        self._views = [stack.enter_context(view) for view in wanted_views(args, job)]
        self._tracks = args.tracks and stack.enter_context(io.detection_writer(args.tracks, **shared))
        if args.output:
            partial = beside(args.output, "partial")
            table = io.detection_writer(args.output, format=args.format, partial=partial, **shared)
            self._table = stack.enter_context(table)
        else:
            self._table = io.DetectionWriter(sys.stdout.buffer, format=args.format or "csv")

    def add(self, path: Path, results: Iterator[FrameResult]) -> None:
        """Write one file's results as they come. Classes need the whole clip, so they are drawn last."""
        clip: list[FrameResult] = []
        results = self._tabled(path, results, clip)
        try:
            if self._classifier or not self._views:
                deque(results, maxlen=0)
            else:
                self._show(path, results, None)
        except KeyboardInterrupt:
            if self._job.is_live:
                self._add_tracks(path, clip)
            raise
        tracks = self._add_tracks(path, clip)
        if self._classifier and self._views:
            self._show(path, clip, tracks)

    def _tabled(
        self, path: Path, results: Iterator[FrameResult], clip: list[FrameResult]
    ) -> Iterator[FrameResult]:
        for result in results:
            self._table.write(path, self._with_extra_columns(result))
            self.tally.add(path, result)
            if self._tracks or self._classifier:
                clip.append(result._replace(frame=None))
            yield result

    def _with_extra_columns(self, result: FrameResult) -> Table:
        found = result.found
        if not self._extra_columns:
            return found
        given = {name: found[name] for name in found.dtype.names or ()} | {"time": result.time}
        plain = found[[name for name in found.dtype.names or () if name not in ("ra", "dec")]]
        return add_columns(
            plain, {name: np.full(len(found), given.get(name), float) for name in self._extra_columns}
        )

    def _add_tracks(self, path: Path, clip: Sequence[FrameResult]) -> Table | None:
        if not clip:
            return None
        found = np.concatenate([result.found for result in clip])
        # In frame periods, so that velocities have one unit for all files and allow for dropped frames.
        times = [x.time * x.frame_rate if x.time is not None and x.frame_rate else x.number for x in clip]
        if self._classifier:
            classified = dt.groups.classify_tracks(found, self._classifier, times=times)
            tracks = classified.tracks
            for group, words in enumerate(classified.descriptions):
                say(f"{path}, group {group}: {words}")
        else:
            tracks = dt.track_table(found, times=times)
        if self._tracks:
            self._tracks.write(path, tracks)
        return tracks

    def _show(self, path: Path, results: Iterable[FrameResult], classes: Table | None) -> None:
        """Results from workers or a journal come without pixels, so their file is read again."""
        with closing(read_ahead(frame for _, frame in self._job.search.reading.frames(path))) as again:
            for result in results:
                frame = result.frame or next(frame for frame in again if frame.index == result.number)
                shot = Shot(path, result, *flattened(frame, self._job), classes)
                for view in self._views:
                    view(shot)


def beside(output: Path, kind: str) -> Path:
    return Path(f"{output}.{kind}")


def _extra_columns(job: Job) -> list[str]:
    """All rows of a table have the same columns, so one video or one sky header among the files decides."""
    has_time = any(suffix_of(path) in VIDEO_SUFFIXES for path in job.paths)
    has_sky = any(_has_sky(job, path) for path in job.paths if suffix_of(path) in FITS_SUFFIXES)
    return ["time"] * has_time + ["ra", "dec"] * has_sky


def _has_sky(job: Job, path: Path) -> bool:
    with (
        suppress(OSError, ValueError, ImportError),
        job.search.reading.open(path) as source,
    ):  # the search reports it
        return source.has_sky
    return False
