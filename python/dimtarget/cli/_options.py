"""The detector's options, which `detect` and `evaluate` share."""

import argparse
import contextlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from dimtarget import io

Commands: TypeAlias = "argparse._SubParsersAction[Any]"

MAX_PFA = 1e-2


def number(kind: Callable[[str], float], rule: str, holds: Callable[[float], bool]) -> Callable[[str], float]:
    """An argparse type whose complaint states the rule."""

    def parse(text: str) -> float:
        with contextlib.suppress(ValueError):
            if holds(value := kind(text)):
                return value
        raise argparse.ArgumentTypeError(f"must be {rule}, not {text!r}")

    return parse


positive = number(float, "a positive number", lambda x: 0 < x < math.inf)
positive_integer = number(int, "a whole number from 1", lambda x: x >= 1)
pfa = number(float, f"above 0 and at most {MAX_PFA}", lambda x: 0 < x <= MAX_PFA)


def csv_path(text: str) -> Path:
    """Refuse an image's name: `-o *.png` would otherwise destroy the first image."""
    if Path(text).suffix.lower() in io.IMAGE_SUFFIXES:
        raise argparse.ArgumentTypeError(f"the output is a CSV table, but {text!r} names an image")
    return Path(text)


def add_detector_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("detector")
    group.add_argument(
        "--size",
        type=lambda text: [positive(size) for size in text.split(",")],
        metavar="PX[,PX...]",
        help="target widths at half maximum, in pixels (default: points to blobs)",
    )
    group.add_argument(
        "--polarity",
        choices=["bright", "dark", "both"],
        default="bright",
        help="targets brighter or darker than their surroundings (default: bright)",
    )
    group.add_argument("--mask", type=Path, metavar="FILE", help="picture whose non-black pixels are ignored")
    group.add_argument(
        "--predictor",
        choices=["fitted", "smooth"],
        default="fitted",
        help="how clutter is predicted; smooth suits crowded frames (default: fitted)",
    )
    curve = group.add_mutually_exclusive_group()
    curve.add_argument(
        "--threshold",
        choices=["auto", "gaussian", "clutter"],
        default="auto",
        help="the false-alarm curve; auto chooses for each frame (default: auto)",
    )
    curve.add_argument(
        "--calibrate",
        type=Path,
        metavar="PATH",
        help="fit the false-alarm curve to this file or folder of target-free frames",
    )
    group.add_argument("--threads", type=positive_integer, metavar="N", help="threads (default: all cores)")
