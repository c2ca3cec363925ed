"""Running a job into files: the table, the alarms, the tracks and the views."""

import logging
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import numpy as np

from dimtarget import io
from dimtarget._confirmation import USUAL_ALARMS_PER_HOUR
from dimtarget._options import core_options
from dimtarget._results import Table, track_table
from dimtarget.batch._alarms import Alarms, Event, alarm_writer
from dimtarget.batch._clip_facts import ClipRecord
from dimtarget.batch._executors import Pool
from dimtarget.batch._inputs import empty_table, widened
from dimtarget.batch._job import Job
from dimtarget.batch._local import read_ahead
from dimtarget.batch._search import FrameResult, SearchError
from dimtarget.batch._views import Shot, View, flattened, pictures_view, report_view, video_view

if TYPE_CHECKING:
    from dimtarget.groups import TrackClassifier

_log = logging.getLogger("dimtarget")
_TABLE_START = re.compile(rb'image,frame,|\{"image": |\d+,-?\d+,')  # CSV, JSON Lines and MOT text


class _AllFailedError(Exception):
    """Leaves the writers' blocks so that earlier files stay."""


def write_outputs(
    job: Job,
    table: io.StrPath | BinaryIO,
    *,
    format: str | None = None,
    tracks: io.StrPath | None = None,
    alarms: io.StrPath | BinaryIO | None = None,
    classifier: "TrackClassifier | None" = None,
    pictures: io.StrPath | None = None,
    video: io.StrPath | None = None,
    report: io.StrPath | None = None,
    options: Mapping[str, Any] | None = None,
    inputs: Iterable[io.StrPath] = (),
    executor: Pool | None = None,
    watch: Callable[[Path, FrameResult], object] | None = None,
    on_alarm: Callable[[Event], object] | None = None,
) -> list[Path]:
    """Run a job and write what `dimtarget detect` writes. Log each file that fails, and return those.

    Every file is opened before the search starts, and all but the alarms appear whole when it ends. After
    Ctrl-C the rows so far are in `<table>.partial`, and the same call resumes.

    Parameters
    ----------
    table
        A file, or a binary stream that is flushed after each frame.
    alarms
        A file or a binary stream that gets a JSON line at once when a track is confirmed, and when it ends.
        If the job has no `alarms_per_hour`, it is 10.
    format, tracks, classifier, pictures, video, report
        As the command's options of these names.
    options
        What to record beside the tables; by default the job's own.
    inputs
        Files that no output may replace, besides `job.files`.
    executor
        As for `run`.
    watch
        Called with each frame's path and result, once its rows are written.
    on_alarm
        With `alarms`, or a job that has `alarms_per_hour`: called with each such line, as a dictionary.
    """
    path = Path(table) if isinstance(table, str | os.PathLike) else None
    partial = journal = None
    if path and (path.is_file() or not path.exists()):  # a pipe or a device has nothing beside it
        partial = _partial_beside(path)
        journal = Path(f"{path}.journal") if job.paths[1:] or job._cuts else None
    alarm_path = alarms if isinstance(alarms, str | os.PathLike) else None
    _check_names([path, tracks], [alarm_path, video, report, partial, journal])
    if alarms is table:
        raise ValueError("the alarms and the table cannot share a stream; give the table a file (-o TABLE)")
    if alarms is not None and "alarms_per_hour" not in job._search.options:
        job = job._with(alarms_per_hour=USUAL_ALARMS_PER_HOUR)
    if tracks and io.format_of(tracks) == "mot":
        raise ValueError(f"{tracks}: the track table's name must end in .csv or .jsonl")
    if classifier and any(each.is_volume for each in job._inputs):
        raise ValueError("a classifier takes 2-D clips, not volumes")
    if classifier and "alarms_per_hour" in job._search.options:
        job = job._with(classifier=classifier)
        if job._stream is not None and not (tracks or report):
            classifier = None  # the live classes will do, so an endless stream need not keep its rows
    if classifier and job._stream is not None and (video or pictures or report):
        raise ValueError("classes are drawn on a second reading, which a stream does not allow")

    inputs = [*job.files, *inputs]
    recorded = _recorded(job, options)
    shared: dict[str, Any] = {"options": recorded, "inputs": inputs}
    with suppress(_AllFailedError), ExitStack() as stack:
        write_alarms = None if alarms is None else stack.enter_context(alarm_writer(alarms, inputs))

        def tell(events: Sequence[Event]) -> None:
            if write_alarms:
                write_alarms(events)
            if on_alarm:
                for event in events:
                    on_alarm(event)

        wanted = (report, report_view), (video, video_view), (pictures, pictures_view)
        views = [stack.enter_context(view(Path(name), job, inputs)) for name, view in wanted if name]
        track_writer = stack.enter_context(io.detection_writer(tracks, **shared)) if tracks else None
        if path:  # entered last, so that it is finished first
            writer = stack.enter_context(io.detection_writer(path, format=format, partial=partial, **shared))
        else:
            writer = io.DetectionWriter(cast(BinaryIO, table), format=format or "csv")
        outputs = _Outputs(job, writer, track_writer, classifier, views, watch, tell)
        try:
            with closing(job.results(executor=executor, journal=journal)) as files:
                for name, results in files:
                    outputs.add(name, results)
        except KeyboardInterrupt:
            if partial and outputs.frames:
                _log.info(
                    "The rows so far are in %s%s.", partial, "; the same command resumes" * bool(journal)
                )
            raise
        if not outputs.frames and not outputs.broken_pipe:
            partial = None  # an earlier attempt's rows stay too
            raise _AllFailedError if outputs.failed else ValueError("there are no frames to search")
        recorded |= outputs.clips.as_options()  # the writers record it as they close
    for used in filter(None, (journal, partial)):
        used.unlink(missing_ok=True)
    if outputs.broken_pipe:
        raise outputs.broken_pipe
    return outputs.failed


def _partial_beside(table: Path) -> Path:
    """A name for an interrupted run's rows: one that is free, or holds those of an earlier attempt."""
    names = (Path(f"{table}{f'.{number}' if number > 1 else ''}.partial") for number in count(1))
    return next(path for path in names if not path.exists() or _holds_rows(path))


def _holds_rows(path: Path) -> bool:
    if not path.is_file() or path.is_symlink():
        return False
    with path.open("rb") as file:
        return bool(_TABLE_START.match(file.read(64)))


def _check_names(tables: Sequence[io.StrPath | None], others: Sequence[io.StrPath | None]) -> None:
    names = [*tables, *(io.metadata_path(table) for table in tables if table), *others]
    files = [Path(name).resolve() for name in names if name]
    if len(set(files)) < len(files):
        raise ValueError("each output needs a name of its own")


def _recorded(job: Job, options: Mapping[str, Any] | None) -> dict[str, Any]:
    """A mask's array would swamp the record, and a score means nothing without its rate."""
    if options is None:
        options = {name: x for name, x in job._given.items() if name != "mask" or np.ndim(cast(Any, x)) == 0}
    if rate := job._given.get("alarms_per_hour"):
        options = {**options, "alarms_per_hour": rate}
    if job._given.get("false_per_frame"):
        return dict(options)
    return {**options, "pfa": core_options({"pfa": job._given.get("pfa")}).pfa}


@dataclass
class _Outputs:
    job: Job
    table: io.DetectionWriter
    tracks: io.DetectionWriter | None
    classifier: "TrackClassifier | None"
    views: Sequence[View]
    watch: Callable[[Path, FrameResult], object] | None
    tell: Callable[[Sequence[Event]], None]

    def __post_init__(self) -> None:
        self.frames = 0
        self.failed: list[Path] = []
        self.broken_pipe: BrokenPipeError | None = None
        self.clips = ClipRecord()
        self._columns = empty_table(self.job._inputs)

    def add(self, path: Path, results: Iterator[FrameResult]) -> None:
        """Write one file's results as they come. Classes need the whole clip, so they are drawn last."""
        clip: list[FrameResult] = []
        alarms = Alarms(path, self.tell)
        results = self._tabled(path, results, clip, alarms)
        try:
            if self.classifier or not self.views:
                deque(results, maxlen=0)
            else:
                self._show(path, results, None)
        except BaseException as error:
            with suppress(OSError):  # the alarms' own file may be what failed
                alarms.close("interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
            raise
        if not clip:
            return
        tracks = self._tracks_of(path, clip)
        if self.tracks:
            self.tracks.write(path, tracks)
        if self.classifier and self.views:
            self._show(path, clip, tracks)

    def _tabled(
        self, path: Path, results: Iterator[FrameResult], clip: list[FrameResult], alarms: Alarms
    ) -> Iterator[FrameResult]:
        try:
            for result in results:
                alarms.add(result)  # first, since someone may be waiting for it
                self.table.write(path, widened(result.found, self._columns))
                self.clips.add(str(path), result)
                self.frames += 1
                if self.watch:
                    self.watch(path, result)
                if self.tracks or self.classifier:
                    clip.append(result._replace(frame=None))
                yield result
            alarms.close("end")
        except SearchError as error:
            alarms.close("failed")
            _log.error("%s", error)
            self.failed.append(path)
        except BrokenPipeError as error:
            if self.job._stream is None:
                raise
            self.broken_pipe = error  # Ctrl-C ends the reader of the rows too, but a stream comes only once
            with suppress(BrokenPipeError):
                alarms.close("interrupted")

    def _tracks_of(self, path: Path, clip: Sequence[FrameResult]) -> Table:
        found = np.concatenate([result.found for result in clip])
        # In frame periods, so that velocities have one unit for all files and allow for dropped frames.
        times = [x.time * x.frame_rate if x.time is not None and x.frame_rate else x.number for x in clip]
        if not self.classifier:
            return widened(track_table(found, times=times), track_table(self._columns))
        from dimtarget.groups import classify_tracks

        classified = classify_tracks(found, self.classifier, times=times)
        for group, words in enumerate(classified.descriptions):
            _log.info("%s, group %d: %s", path, group, words)
        return classified.tracks

    def _show(self, path: Path, results: Iterable[FrameResult], classes: Table | None) -> None:
        """Results from workers or a journal come without pixels, so their file is read again."""
        with closing(read_ahead(frame for _, frame in self.job._search.reading.frames(path))) as again:
            for result in results:
                frame = result.frame or next(frame for frame in again if frame.index == result.number)
                shot = Shot(path, result, *flattened(frame, result, self.job), classes)
                for view in self.views:
                    view(shot)
