"""Scoring files, or a table of detections, against their truth."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from dimtarget import io
from dimtarget._options import FileOptions, core_options
from dimtarget.batch._alarm_scoring import score_alarms
from dimtarget.batch._executors import Pool
from dimtarget.batch._found import Found, read_found, search
from dimtarget.batch._job import Job, Paths
from dimtarget.batch._labels import Labels, by_image, counted, labels_for, note_unlabelled, pair_truth
from dimtarget.batch._search import FrameResult
from dimtarget.evaluation import LOOSE_PFA, Evaluation, Protocol, evaluate

_log = logging.getLogger("dimtarget")


def evaluate_files(
    paths: Paths,
    truth: io.StrPath,
    *,
    found: io.StrPath | None = None,
    frames: int | None = None,
    skip: int = 0,
    first_frame: int | None = None,
    unlabelled_empty: bool = False,
    protocol: Protocol = "box",
    curve: io.StrPath | None = None,
    inputs: Collection[io.StrPath] = (),
    executor: Pool | None = None,
    watch: Callable[[Path, FrameResult], object] | None = None,
    **options: Unpack[FileOptions],
) -> Evaluation:
    """Search images and clips and score the rows, as `dimtarget evaluate` does.

    Parameters
    ----------
    paths, **options
        As for `Job`, but `pfa` is 1e-4 by default, so that the scoring places the threshold.
        `alarms_per_hour` and `frame_rate` also hold for a table: see `Evaluation.alarms`.
    truth, first_frame
        As for `dimtarget.io.read_truth`.
    found
        A table of detections to score in place of a search. `paths` may then be empty.
    frames
        How many frames that table comes from, if neither `paths`, masks nor its metadata tell.
    skip
        Search, but do not score, so many frames at the start of each clip. Their alarms count.
    unlabelled_empty
        Also score a clip's frames before its first box and after its last, or without a mask, as empty.
    protocol
        As for `dimtarget.evaluate`.
    curve
        A CSV file to write `Evaluation.curve` to.
    inputs, executor, watch
        As for `write_outputs`.
    """
    if options.get("pfa") is None and options.get("false_per_frame") is None:
        options["pfa"] = LOOSE_PFA
    core_options({"alarms_per_hour": (alarms_per_hour := options.pop("alarms_per_hour", None))})
    job = Job(paths, **options)
    if job.paths and frames:
        raise ValueError("give the images or the number of frames, not both")
    if not job.paths and found is None:
        raise ValueError("there are neither images nor a table of detections to score")
    if skip < 0 or (skip and frames):
        raise ValueError(f"skipping {skip} frames needs the clips themselves, and a number from 0")
    if job.paths:
        labels = {x.name: x for x in pair_truth(job.paths, truth, job._search.reading, first_frame).values()}
    else:
        labels = by_image(io.read_truth(truth), are_masks=io.holds_masks(truth))

    with ExitStack() as stack:
        read = [
            *job.files,
            *inputs,
            *filter(None, [found]),
            *(Path(truth).iterdir() if Path(truth).is_dir() else [truth]),
        ]
        stream = stack.enter_context(io.atomic_write(curve, inputs=read)) if curve else None
        given = search(job, executor, watch) if found is None else read_found(found, job)
        rows = given.rows
        keys = list(rows) if found is None else _frames_behind(found, given, labels, frames)
        if job.paths or not (frames or _are_masks(labels)):  # then `keys` has unlabelled frames as well
            labels = labels if job.paths else labels_for({key.image for key in keys}, labels, truth)
            keys = _labelled(keys, labels, skip, unlabelled_empty)
        watched, keys = keys, [key for key in keys if key.frame >= skip]
        blank: list[list[float]] = [[]] * (frames - len(keys) if frames else 0)
        if not keys and not blank:
            raise ValueError(f"no labelled frames are left to score after skipping {skip}")
        known: Iterator[ArrayLike] = (
            labels[name].targets.get(frame, []) if name in labels else [] for name, frame in keys
        )
        result = evaluate([*(rows.get(key, []) for key in keys), *blank], [*known, *blank], protocol=protocol)
        alarms, obstacle = score_alarms(given, watched, labels, len(blank), alarms_per_hour, protocol)
        result = replace(result, alarms=alarms, why_no_alarms=obstacle)
        if stream:
            points = result.curve()
            np.savetxt(stream, points, "%.7g", ",", header=",".join(points.dtype.names or ()), comments="")
    if not result.targets:
        _log.warning("the truth holds no target in these frames, so Pd is undefined")
    return result


def _frames_behind(
    table: io.StrPath, found: Found, labels: dict[str, Labels], count: int | None
) -> list[io.FrameKey]:
    """The frames that a table comes from. It cannot tell itself: a frame without rows leaves no trace."""
    labelled = [io.FrameKey(name, frame) for name, each in labels.items() for frame in each.targets]
    rows = found.rows
    if found.times:
        keys = list(found.times)
    elif _are_masks(labels):
        keys = labelled
    elif count:
        keys = list(dict.fromkeys([*labelled, *rows]))
        if labels and rows and not labels.keys() & {key.image for key in rows}:
            _log.warning("%s and the truth have no image name in common", table)
    elif found.is_all_clips:
        keys = [io.FrameKey(name, n) for name, facts in found.clips.items() for n in range(facts.frames)]
    else:
        raise ValueError("frames without rows count too: give the images as well, or --frames N (frames=N)")
    if count and count < len(keys):
        raise ValueError(f"the number of frames is given as {count}, but the tables name {len(keys)} frames")
    if unknown := rows.keys() - set(keys):
        image, frame = min(unknown)
        raise ValueError(f"{table} names frame {frame} of {image!r}, which is not among the frames to score")
    return keys


def _are_masks(labels: dict[str, Labels]) -> bool:
    return any(each.are_masks for each in labels.values())


def _labelled(
    keys: Sequence[io.FrameKey], labels: dict[str, Labels], skip: int, unlabelled_empty: bool
) -> list[io.FrameKey]:
    for name, some in groupby(keys, lambda key: key.image):
        labels[name].require_among(key.frame for key in some)
    if unlabelled_empty:
        return list(keys)
    if silent := [name for name, each in labels.items() if not each.targets]:
        _log.warning("scored %s without boxes as empty, such as %r", counted(silent, "image"), silent[0])
    note_unlabelled([key for key in keys if key.frame >= skip and not labels[key.image].covers(key.frame)])
    return [key for key in keys if labels[key.image].covers(key.frame)]
