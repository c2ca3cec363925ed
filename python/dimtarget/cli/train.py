"""`dimtarget train`: fit a model to labelled frames. Each kind of model has a function in `_TRAINERS`."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import dimtarget as dt
from dimtarget import io
from dimtarget.cli import _options

HELP = "fit a model to labelled frames"
DESCRIPTION = "Fit a model to labelled frames, and report how it does on frames that were held out."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="image files, or folders of them")
    _options.add_truth_options(parser)
    add("-o", "--output", required=True, type=_model_path, metavar="DTM", help="the model file to write")
    add("--model", choices=list(_TRAINERS), default="verifier", help="what to fit (default: verifier)")
    _options.add_polarity(parser)
    add("--threads", type=_options.positive_integer, metavar="N", help="threads (default: all cores)")
    parser.add_argument_group("verifier").add_argument(
        "--start",
        default="infrared",
        metavar="MODEL",
        help="the verifier to refine: infrared (the default), a model file, or none",
    )
    tracks = parser.add_argument_group(
        "tracks",
        "Each file is a clip, and its truth is a CSV of the same name (frame,row,col,height,width,class).",
    )
    tracks.add_argument("--pfa", type=_options.pfa, help="the false-alarm rate that detect will be given")
    tracks.add_argument(
        "--no-false-tracks",
        action="store_true",
        help="do not learn the tracks outside the boxes as a class; for truth that leaves objects out",
    )
    tracks.add_argument(
        "--least-probability",
        type=_options.number(float, "from 0 to 1", lambda value: 0 <= value <= 1),
        metavar="P",
        help="call a track unknown if no class is so probable (default: 0.4)",
    )
    tracks.add_argument(
        "--most-novelty",
        type=_options.number(float, "positive", lambda value: value > 0),
        metavar="RATIO",
        help="call a track unknown if it is so unlike the training tracks (default: 1.1; inf for never)",
    )


def run(args: argparse.Namespace) -> int:
    # The file is opened first, so that a bad name shows before the training and not after it.
    with io.atomic_write(args.output, inputs=[*args.paths, args.truth, args.start]) as stream:
        shared = {
            name: getattr(args, name) for name in ("first_frame", "unlabelled_empty", "polarity", "threads")
        }
        content, report = _TRAINERS[args.model](args, shared)
        stream.write(content)
    print(report)
    return 0


def _model_path(text: str) -> Path:
    """Refuse other names: `-o *.png` would otherwise destroy the first image."""
    if Path(text).suffix.lower() != ".dtm":
        raise argparse.ArgumentTypeError(f"the output is a model file, so {text!r} must end in .dtm")
    return Path(text)


def _train_verifier(args: argparse.Namespace, shared: dict[str, Any]) -> tuple[bytes, str]:
    start = None if args.start == "none" else args.start
    verifier = dt.batch.train_verifier(args.paths, args.truth, start=start, **shared)
    return verifier.to_bytes(), str(verifier.report)


def _train_tracks(args: argparse.Namespace, shared: dict[str, Any]) -> tuple[bytes, str]:
    classifier = dt.batch.train_track_classifier(
        args.paths,
        args.truth,
        false_tracks=not args.no_false_tracks,
        least_probability=args.least_probability,
        most_novelty=args.most_novelty,
        pfa=args.pfa,
        **shared,
    )
    confusion = classifier.confusion
    lines = [f"Held out in turn, {np.trace(confusion)} of {confusion.sum()} tracks got their own class."]
    for name, answers in zip(classifier.classes, confusion.tolist(), strict=True):
        given = dt.groups.in_words(dict(zip(classifier.classes, answers, strict=True)))
        lines.append(f"  {dt.groups.in_words({name: sum(answers)})}: taken for {given}")
    return classifier.to_bytes(), "\n".join(lines)


# Each returns the model's file, and what to print about it.
_TRAINERS = {"verifier": _train_verifier, "tracks": _train_tracks}
