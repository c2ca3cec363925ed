"""Scoring files, or a table of detections, against their truth."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from dimtarget import io
from dimtarget._options import FileOptions
from dimtarget._results import Table
from dimtarget.batch._executors import Pool
from dimtarget.batch._job import Job, Paths
from dimtarget.batch._labels import Labels, by_image, counted, name_of, note_unlabelled, pair_truth
from dimtarget.batch._search import FrameResult
from dimtarget.evaluation import LOOSE_PFA, Evaluation, Protocol, evaluate

_log = logging.getLogger("dimtarget")
_Rows = dict[io.FrameKey, Table]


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
    truth, first_frame
        As for `dimtarget.io.read_truth`.
    found
        A table of detections to score in place of a search. `paths` may then be empty.
    frames
        How many frames that table comes from, if neither `paths` nor masks tell.
    skip
        Search, but do not score, so many frames at the start of each clip.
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
        rows = _searched(job, executor, watch) if found is None else _read_rows(found)
        keys = list(rows) if found is None else _frames_behind(found, rows, job, labels, frames)
        if job.paths:
            keys = _labelled(keys, labels, skip, unlabelled_empty)
        else:
            keys = [key for key in keys if key.frame >= skip]
        blank: list[list[float]] = [[]] * (frames - len(keys) if frames else 0)
        if not keys and not blank:
            raise ValueError(f"no labelled frames are left to score after skipping {skip}")
        known: Iterator[ArrayLike] = (
            labels[name].targets.get(frame, []) if name in labels else [] for name, frame in keys
        )
        result = evaluate([*(rows.get(key, []) for key in keys), *blank], [*known, *blank], protocol=protocol)
        if stream:
            points = result.curve()
            np.savetxt(stream, points, "%.7g", ",", header=",".join(points.dtype.names or ()), comments="")
    if not result.targets:
        _log.warning("the truth holds no target in these frames, so Pd is undefined")
    return result


def _searched(job: Job, executor: Pool | None, watch: Callable[[Path, FrameResult], object] | None) -> _Rows:
    """The first file that fails ends it, as a partial score would mislead."""
    rows = {}
    with closing(job.results(executor=executor)) as files:
        for path, results in files:
            for result in results:
                rows[io.FrameKey(name_of(path), result.number)] = result.found
                if watch:
                    watch(path, result)
    return rows


def _read_rows(path: io.StrPath) -> _Rows:
    tables, rows = io.read_detections(path), {}
    io.require_distinct_names(tables)
    for image, table in tables.items():
        table = table[np.argsort(table["frame"], kind="stable")]
        numbers, starts = np.unique(table["frame"], return_index=True)
        for number, part in zip(numbers.tolist(), np.split(table, starts[1:]), strict=True):
            rows[io.FrameKey(name_of(image), number)] = part
    return rows


def _frames_behind(
    table: io.StrPath, rows: _Rows, job: Job, labels: dict[str, Labels], count: int | None
) -> list[io.FrameKey]:
    """The frames that a table comes from. It cannot tell itself: a frame without rows leaves no trace."""
    labelled = [io.FrameKey(name, frame) for name, each in labels.items() for frame in each.targets]
    if job.paths:
        read = job._search.reading.frames
        keys = [io.FrameKey(name_of(path), frame.index) for path in job.paths for _, frame in read(path)]
    elif any(each.are_masks for each in labels.values()):
        keys = labelled
    elif count:
        keys = list(dict.fromkeys([*labelled, *rows]))
        if labels and rows and not labels.keys() & {key.image for key in rows}:
            _log.warning("%s and the truth have no image name in common", table)
    else:
        raise ValueError("frames without rows count too: give the images as well, or --frames N (frames=N)")
    if count and count < len(keys):
        raise ValueError(f"the number of frames is given as {count}, but the tables name {len(keys)} frames")
    if unknown := rows.keys() - set(keys):
        image, frame = min(unknown)
        raise ValueError(f"{table} names frame {frame} of {image!r}, which is not among the frames to score")
    return keys


def _labelled(
    keys: Sequence[io.FrameKey], labels: dict[str, Labels], skip: int, unlabelled_empty: bool
) -> list[io.FrameKey]:
    for name, some in groupby(keys, lambda key: key.image):
        labels[name].require_among(key.frame for key in some)
    keys = [key for key in keys if key.frame >= skip]
    if unlabelled_empty:
        return keys
    if silent := [name for name, each in labels.items() if not each.targets]:
        _log.warning("scored %s without boxes as empty, such as %r", counted(silent, "image"), silent[0])
    note_unlabelled([key for key in keys if not labels[key.image].covers(key.frame)])
    return [key for key in keys if labels[key.image].covers(key.frame)]
