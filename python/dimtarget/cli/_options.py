"""The options that several commands share."""

import argparse
import contextlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dimtarget as dt
from dimtarget import io
from dimtarget.cli import _stages

_MAX_WORKERS = 1024
READING = ("clip", "channel_axis", "extension", "frame_rate")
SEARCHING = (
    *("pfa", "size", "template", "spectrum", "polarity", "mask", "moving_only", "grey", "verifier"),
    *("predictor", "adapt_weights", "threshold", "calibrate", "variance", "chunk", "tile", "camera"),
)


def number(kind: Callable[[str], float], rule: str, holds: Callable[[float], bool]) -> Callable[[str], float]:
    """An argparse type whose complaint states the rule."""

    def parse(text: str) -> float:
        with contextlib.suppress(ValueError):
            if holds(value := kind(text)):
                return value
        raise argparse.ArgumentTypeError(f"must be {rule}, not {text!r}")

    return parse


def whole(least: int, most: int) -> Callable[[str], float]:
    return number(int, f"a whole number from {least} to {most}", lambda x: least <= x <= most)


positive = number(float, "a positive number", lambda x: 0 < x < math.inf)
positive_integer = number(int, "a whole number from 1", lambda x: x >= 1)
from_zero = number(int, "a whole number from 0", lambda x: x >= 0)
pfa = number(float, "above 0 and below 1", lambda x: 0 < x < 1)


def csv_path(text: str) -> Path:
    """Refuse an image's name: `-o *.png` would otherwise destroy the first image."""
    if io.suffix_of(Path(text)) in io.IMAGE_SUFFIXES:
        raise argparse.ArgumentTypeError(f"the output is a table, but {text!r} names an image")
    return Path(text)


def require_png(path: Path, what: str) -> None:
    if path.suffix.lower() != ".png":
        raise ValueError(f"{path}: the {what} is a PNG file, so its name must end in .png")


def add_polarity(group: "argparse._ActionsContainer") -> None:
    group.add_argument(
        "--polarity",
        choices=["bright", "dark", "both"],
        default="bright",
        help="targets brighter or darker than their surroundings (default: bright)",
    )


def add_truth_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("truth").add_argument
    kinds = "a CSV of boxes (image,row,col,height,width), a mask or YOLO text, or a folder of them"
    add("--truth", required=True, type=Path, metavar="PATH", help=kinds)
    add(
        "--first-frame", type=from_zero, metavar="N", help="the number in the first frame's truth file's name"
    )
    add("--unlabelled-empty", action="store_true", help="frames that the truth leaves out hold no targets")


def add_detector_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("detector")
    add = group.add_argument
    add(
        "--size",
        type=lambda text: [positive(size) for size in text.split(",")],
        metavar="PX[,PX...]",
        help="target widths at half maximum, in pixels (default: points to blobs)",
    )
    add("--template", type=Path, metavar="FILE", help="picture or .npy of the target above its background")
    add("--spectrum", type=Path, metavar="FILE", help="the target's excess in each band, one number a line")
    add_polarity(group)
    add("--mask", type=Path, metavar="FILE", help="picture whose non-black pixels are ignored")
    add("--moving-only", action="store_true", help="in a clip, leave out whatever is fixed in the scene")
    add(
        "--camera",
        choices=["auto", "fixed"],
        default="auto",
        help="fixed: the camera does not move, even if all in view drifts together (default: auto)",
    )
    add(
        "--predictor",
        default="fitted",
        metavar="NAME",
        help="fitted (default), smooth, a class such as PerSegment:radius=3, or a model file",
    )
    add("--verifier", metavar="NAME", help="the trees that score peaks: infrared (default), or a model file")
    add("--adapt-weights", action="store_true", help="adapt the target's weights to such a class or model")
    curve = group.add_mutually_exclusive_group()
    curve.add_argument(
        "--threshold",
        default="auto",
        metavar="NAME",
        help="auto (default), gaussian, clutter, or a class such as Windowed:window=21",
    )
    curve.add_argument(
        "--calibrate",
        type=Path,
        metavar="PATH",
        help="fit the false-alarm curve to this file or folder of target-free frames",
    )
    add("--threads", type=positive_integer, metavar="N", help="default: all cores, or 1 in each worker")


def add_input_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    def number_or_name(text: str) -> int | str:
        return int(text) if text.isdecimal() else text

    group = parser.add_argument_group("input")
    kind = group.add_mutually_exclusive_group().add_argument
    kind("--clip", action="store_const", const=True, help="take each folder as the frames of one clip")
    kind("--stills", action="store_const", const=False, dest="clip", help="search each frame on its own")
    add = group.add_argument
    add("--grey", action="store_true", help="search the mean of the colours or bands")
    add("--frame-rate", type=positive, metavar="N", help="frames a second, in place of any times in the file")
    add("--channel-axis", type=int, metavar="AXIS", help="the axis of bands in a .npy or FITS array")
    add("--extension", type=number_or_name, metavar="HDU", help="which image of a FITS, TIFF or video file")
    add("--variance", type=number_or_name, metavar="HDU|FILE", help="FITS: a variance, error or weight map")
    return group


def add_cut_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("large files").add_mutually_exclusive_group().add_argument
    add("--chunk", type=positive_integer, metavar="N", help="cut clips into pieces of N frames")
    add("--tile", type=positive_integer, metavar="PX", help="cut pictures into tiles of this side")


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("parallel work").add_mutually_exclusive_group().add_argument
    add(
        "--workers",
        type=whole(1, _MAX_WORKERS),
        metavar="N",
        help="share the work among N processes on this machine",
    )
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def open_executor(args: argparse.Namespace) -> contextlib.AbstractContextManager["dt.batch.Pool | None"]:
    if args.scheduler:
        return dt.batch.cluster(args.scheduler)
    return dt.batch.workers(args.workers) if args.workers else contextlib.nullcontext()


def job_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `batch.Job`."""
    stages = {name: _stages.stage(name, getattr(args, name)) for name in ("predictor", "threshold")}
    return {name: getattr(args, name) for name in (*READING, *SEARCHING, "threads")} | stages


def model_files(args: argparse.Namespace) -> list[Path]:
    """The files that the command loads itself, which no output may replace either."""
    return [Path(x) for name in ("predictor", "threshold", "classifier") if (x := vars(args).get(name))]
