"""`dimtarget train`: fit a model to labelled frames. Each kind of model has a function in `_TRAINERS`."""

import argparse
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget import io
from dimtarget._examples import with_gaps
from dimtarget.cli import _options
from dimtarget.cli._train_tracks import add_track_options, train_tracks
from dimtarget.cli.evaluate import _check_coverage
from dimtarget.io._paths import require_distinct_names

if TYPE_CHECKING:
    from dimtarget._models import Saved


def add_parser(commands: _options.Commands) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "train",
        help="fit a model to labelled frames",
        description="Fit a model to labelled frames, and report how it does on frames that were held out.",
    )
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="image files, or folders of them")
    truth = "CSV of boxes (image,row,col,height,width), or a folder of masks or YOLO text"
    add("--truth", required=True, type=Path, metavar="PATH", help=truth)
    add("-o", "--output", required=True, type=_model_path, metavar="DTM", help="the model file to write")
    add("--model", choices=list(_TRAINERS), default="verifier", help="what to fit (default: verifier)")
    add(
        "--polarity",
        choices=["bright", "dark", "both"],
        default="bright",
        help="targets brighter or darker than their surroundings (default: bright)",
    )
    add("--threads", type=_options.positive_integer, metavar="N", help="threads (default: all cores)")
    parser.add_argument_group("verifier").add_argument(
        "--start",
        default="infrared",
        metavar="MODEL",
        help="the verifier to refine: infrared (the default), a model file, or none",
    )
    add_track_options(parser)
    return parser


def run(args: argparse.Namespace) -> int:
    # The file is opened first, so that a bad name shows before the training and not after it.
    with io.atomic_write(args.output, inputs=[*args.paths, args.truth, args.start]) as stream:
        model, report = _TRAINERS[args.model](args)
        stream.write(model._core.to_bytes())
    print(report)
    return 0


def _model_path(text: str) -> Path:
    """Refuse other names: `-o *.png` would otherwise destroy the first image."""
    if Path(text).suffix.lower() != ".dtm":
        raise argparse.ArgumentTypeError(f"the output is a model file, so {text!r} must end in .dtm")
    return Path(text)


def _train_verifier(args: argparse.Namespace) -> tuple["Saved", str]:
    from dimtarget._verifier import Verifier

    files = io.list_images(*args.paths)
    require_distinct_names(files)
    truth = io.read_truth(args.truth, images=files)
    _check_coverage({io.image_name(file) for file in files}, truth, args.truth)
    first, second = itertools.tee(_labelled(files, truth))
    verifier = Verifier.train(
        (image for image, _ in first),
        (targets for _, targets in second),
        start=None if args.start == "none" else args.start,
        polarity=args.polarity,
        threads=args.threads,
    )
    return verifier, str(verifier.report)


def _labelled(
    files: Sequence[Path], truth: dict[io.FrameKey, NDArray[np.void]]
) -> Iterator[tuple[NDArray[Any], ArrayLike]]:
    for file in files:
        for still in io.read_frames(file):
            grey = still.pixels if still.channel_axis is None else still.pixels.mean(axis=-1)
            key = io.FrameKey(io.image_name(file), still.index)
            yield with_gaps(grey, still.mask), truth.get(key, [])


# Each returns the model, and what to print about it.
_TRAINERS: dict[str, Callable[[argparse.Namespace], tuple["Saved", str]]] = {
    "verifier": _train_verifier,
    "tracks": train_tracks,
}
