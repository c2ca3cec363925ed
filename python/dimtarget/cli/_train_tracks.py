"""`dimtarget train --model tracks`: a track classifier from labelled clips."""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import dimtarget as dt
from dimtarget import io
from dimtarget.cli import _options
from dimtarget.io._paths import require_distinct_names
from dimtarget.io._truth import Truth

if TYPE_CHECKING:
    from dimtarget.groups import TrackClassifier


def add_track_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "tracks",
        "Each file is a clip, and its truth is a CSV of the same name (frame,row,col,height,width,class).",
    )
    group.add_argument("--pfa", type=_options.pfa, help="the false-alarm rate that detect will be given")
    group.add_argument(
        "--no-false-tracks",
        action="store_true",
        help="do not learn the tracks outside the boxes as a class; for truth that leaves objects out",
    )


def train_tracks(args: argparse.Namespace) -> tuple["TrackClassifier", str]:
    files = io.list_images(*args.paths)
    require_distinct_names(files)
    truths = _truth_of_each(files, args.truth)
    classifier = dt.groups.TrackClassifier.train(
        ((_rows_of(file, args), truth) for file, truth in zip(files, truths, strict=True)),
        false_tracks=not args.no_false_tracks,
        threads=args.threads,
    )
    return classifier, _report(classifier)


def _truth_of_each(files: list[Path], path: Path) -> list[Truth]:
    """Checked before any clip is searched. Without truth, a clip's targets would be learned as false."""
    by_clip: dict[str, Truth] = defaultdict(dict)
    one_clip = files[0] if len(files) == 1 and path.is_file() else None
    for key, targets in io.read_truth(path, clip=one_clip).items():
        if "class" not in (targets.dtype.names or ()):
            raise ValueError(f"{path}: the truth of {key.image!r} has no column class")
        by_clip[key.image][key] = targets
    for file in files:
        if io.image_name(file) not in by_clip:
            raise ValueError(f"{path} has no boxes for the clip {io.image_name(file)!r}")
    return [by_clip[io.image_name(file)] for file in files]


def _rows_of(file: Path, args: argparse.Namespace) -> NDArray[np.void]:
    detector, rows = None, []
    for frame in io.read_frames(file):
        detector = detector or dt.Detector(
            pfa=args.pfa, polarity=args.polarity, threads=args.threads, channel_axis=frame.channel_axis
        )
        rows.append(detector.push(frame.pixels, time=frame.time, mask=frame.mask))
    if len(rows) < 2:
        raise ValueError(f"{file} is not a clip: tracks need a video or a file of several frames")
    return np.concatenate(rows)


def _report(classifier: "TrackClassifier") -> str:
    confusion = classifier.confusion
    lines = [f"Held out in turn, {np.trace(confusion)} of {confusion.sum()} tracks got their own class."]
    for name, answers in zip(classifier.classes, confusion.tolist(), strict=True):
        given = dt.groups.in_words(dict(zip(classifier.classes, answers, strict=True)))
        lines.append(f"  {dt.groups.in_words({name: sum(answers)})}: taken for {given}")
    return "\n".join(lines)
