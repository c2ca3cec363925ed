"""The rows to score, from a search or from a table, and what is known of their frames."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dimtarget import io
from dimtarget._confirmation import is_confirmed
from dimtarget._results import Table
from dimtarget.batch._clip_facts import ClipFacts, ClipRecord, recorded_clips
from dimtarget.batch._executors import Pool
from dimtarget.batch._job import Job
from dimtarget.batch._labels import name_of
from dimtarget.batch._search import FrameResult


@dataclass
class Found:
    """Rows by frame.

    Attributes
    ----------
    times
        Has every frame, if the files were read.
    clips
        By name. A count of 0 frames or pixels stands for one that nothing tells.
    is_all_clips
        A table's metadata gives the length of every input.
    has_flags, has_scores
        The search flagged its confirmed tracks, and its rows have a `track_score`.
    """

    rows: dict[io.FrameKey, Table] = field(default_factory=dict)
    times: dict[io.FrameKey, float | None] = field(default_factory=dict)
    clips: dict[str, ClipFacts] = field(default_factory=dict)
    is_all_clips: bool = False
    has_flags: bool = False
    has_scores: bool = True


def search(job: Job, executor: Pool | None, watch: Callable[[Path, FrameResult], object] | None) -> Found:
    """The first file that fails ends it, as a partial score would mislead."""
    found, clips = Found(), ClipRecord()
    with closing(job.results(executor=executor)) as files:
        for path, results in files:
            for result in results:
                key = io.FrameKey(name_of(path), result.number)
                found.rows[key], found.times[key] = result.found, result.time
                clips.add(key.image, result)
                if watch:
                    watch(path, result)
    found.clips = clips.facts()
    return found


def read_found(path: io.StrPath, job: Job) -> Found:
    """A table, with the job's files if it has any."""
    tables, metadata, found = io.read_detections(path), io.read_metadata(path), Found()
    io.require_distinct_names(tables)
    for image, table in tables.items():
        table = table[np.argsort(table["frame"], kind="stable")]
        numbers, starts = np.unique(table["frame"], return_index=True)
        for number, part in zip(numbers.tolist(), np.split(table, starts[1:]), strict=True):
            found.rows[io.FrameKey(name_of(image), number)] = part
        names = table.dtype.names or ()
        found.has_flags |= bool(is_confirmed(table).any())
        found.has_scores = "track_score" in names
        if "track" in names and (table["track"] >= 0).any():
            found.clips[name_of(image)] = ClipFacts(0, 0, _rate_of(table))

    # Later sources know better: only the metadata has seen the search's own mask and rate.
    sources = [_read_frames(job, found.times)]
    if metadata:
        recorded = recorded_clips(path, metadata)
        sources.append({name_of(image): facts for image, facts in recorded.items()})
        found.is_all_clips = len(sources[-1]) == len(metadata.images) > 0
        found.has_flags |= bool(metadata.options.get("alarms_per_hour"))
    for source in sources:
        for name, facts in source.items():
            earlier = found.clips.get(name, facts)
            found.clips[name] = facts._replace(frame_rate=facts.frame_rate or earlier.frame_rate)
    if rate := job._search.reading.frame_rate:
        found.clips = {name: facts._replace(frame_rate=rate) for name, facts in found.clips.items()}
    if tables and not any(
        "track" in (x.dtype.names or ()) and x["track"].max() >= 0 for x in tables.values()
    ):
        found.clips = {}  # the frames were searched one by one
    return found


def _rate_of(table: Table) -> float | None:
    last = table[-1]
    has_time = "time" in (table.dtype.names or ()) and table.dtype["time"].kind == "f" and last["time"] > 0
    return (float(last["frame"] / last["time"]) or None) if has_time else None


def _read_frames(job: Job, times: dict[io.FrameKey, float | None]) -> dict[str, ClipFacts]:
    clips = ClipRecord()
    for path in job.paths:
        for origin, frame in job._search.reading.frames(path):
            times[io.FrameKey(name_of(path), frame.index)] = frame.time
            if origin.is_clip:
                hidden = 0 if frame.mask is None else int(frame.mask.sum())
                valid = math.prod(frame.pixels.shape[: origin.dims]) - hidden
                clips.count(name_of(path), valid, origin.frame_rate)
    return clips.facts()
