"""Fitting models to labelled files."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget import io
from dimtarget._options import FileOptions
from dimtarget._results import Table
from dimtarget._verifier import Verifier
from dimtarget.batch._job import Job, Paths
from dimtarget.batch._labels import Labels, note_unlabelled, pair_truth
from dimtarget.batch._reading import grey_frames

if TYPE_CHECKING:
    from dimtarget.groups import TrackClassifier


def train_verifier(
    paths: Paths,
    truth: io.StrPath,
    *,
    first_frame: int | None = None,
    unlabelled_empty: bool = False,
    **options: Any,
) -> Verifier:
    """`Verifier.train` on the frames of files and folders, in grey, as `dimtarget train` does.

    Parameters
    ----------
    truth, first_frame
        As for `dimtarget.io.read_truth`.
    unlabelled_empty
        Learn the frames that the truth does not mention as clutter. By default they are left out, since a
        target in one would be learned as false.
    **options
        Those of `Verifier.train`.
    """
    job = Job(paths)
    labels = pair_truth(job.paths, truth, job._search.reading, first_frame)
    first, second = itertools.tee(_examples(labels, unlabelled_empty))
    return Verifier.train((image for image, _ in first), (targets for _, targets in second), **options)


def _examples(labels: dict[Path, Labels], unlabelled_empty: bool) -> Iterator[tuple[NDArray[Any], ArrayLike]]:
    left_out = []
    for path, known in labels.items():
        number = -1
        for number, image in enumerate(grey_frames(path)):
            if unlabelled_empty or number in known.targets:
                yield image, known.targets.get(number, [])
            else:
                left_out.append(io.FrameKey(known.name, number))
        known.require_among(range(number + 1))
    note_unlabelled(left_out)


def train_track_classifier(
    paths: Paths,
    truth: io.StrPath,
    *,
    false_tracks: bool = True,
    least_probability: float | None = None,
    most_novelty: float | None = None,
    first_frame: int | None = None,
    unlabelled_empty: bool = False,
    **options: Unpack[FileOptions],
) -> "TrackClassifier":
    """`TrackClassifier.train` on clips, as `dimtarget train --model tracks` does.

    Parameters
    ----------
    paths, **options
        As for `Job`. Give the options that the classifier's clips will be searched with.
    truth, first_frame
        As for `dimtarget.io.read_truth`. The boxes need classes.
    false_tracks, least_probability, most_novelty
        As for `TrackClassifier.train`.
    unlabelled_empty
        Learn the tracks in a clip without boxes, or beyond a clip's first and last box, as false. By default
        such a clip is refused, and such frames are left out.
    """
    from dimtarget.groups import TrackClassifier

    job = Job(paths, **options)
    labels = pair_truth(job.paths, truth, job._search.reading, first_frame)
    for known in labels.values():  # before any clip is searched
        if not known.targets and not unlabelled_empty:
            raise ValueError(
                f"{truth} has no boxes for the clip {known.name!r}; if it holds no targets, "
                "give --unlabelled-empty (unlabelled_empty=True)"
            )
        if any("class" not in (boxes.dtype.names or ()) for boxes in known.targets.values()):
            raise ValueError(f"{truth}: the truth of {known.name!r} has no column class")
    clips = _clips(job, labels, unlabelled_empty)
    return TrackClassifier.train(
        clips,
        false_tracks=false_tracks,
        least_probability=least_probability,
        most_novelty=most_novelty,
        threads=options.get("threads"),
    )


def _clips(job: Job, labels: dict[Path, Labels], unlabelled_empty: bool) -> Iterator[tuple[Table, io.Truth]]:
    left_out = []
    with closing(job.results()) as files:
        for path, results in files:
            known, rows = labels[path], {}
            for result in results:
                if not result.is_clip:
                    raise ValueError(f"{path} is not a clip: tracks need a video or a file of several frames")
                rows[result.number] = result.found
            known.require_among(rows)
            kept = {n: found for n, found in rows.items() if unlabelled_empty or known.covers(n)}
            left_out += [io.FrameKey(known.name, number) for number in rows.keys() - kept.keys()]
            boxes = {io.FrameKey(known.name, number): table for number, table in known.targets.items()}
            yield np.concatenate(list(kept.values())), boxes
    note_unlabelled(left_out)
