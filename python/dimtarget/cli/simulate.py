"""`dimtarget simulate`: a clip of a simulated scene, and its truth."""

import argparse
import codecs
import csv
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget._core import fields as _core
from dimtarget.cli import _options
from dimtarget.cli._messages import count, say
from dimtarget.io._csv import protect_text

if TYPE_CHECKING:
    from dimtarget.fields import Scene

_MAX_TARGETS = 100_000
_TARGET_OPTIONS = {
    "amplitude": "peak in counts; negative is dark",
    "size": "width at half maximum in pixels",
    "speed": "pixels a frame; 0 hovers",
    "wander": "Brownian step in pixels",
    "flicker": "share by which the amplitude swings",
}
_SCENE_OPTIONS = {
    "clutter": "contrast of clouds in counts",
    "horizon": "the sky's share of the frame",
    "foreground": "share of the frame covered by nearer trees",
    "parallax": "how many times faster the trees move",
    "jitter": "camera shake in pixels",
    "rotation": "camera roll in degrees a frame",
    "zoom": "growth of the magnification a frame",
    "noise": "white noise in counts",
    "stripes": "column offsets in counts",
    "hot_pixels": "pixels that read too much",
    "dead_pixels": "pixels that read 0",
    "seed": "chooses the scene",
}


def add_parser(commands: _options.Commands) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "simulate",
        help="write a simulated clip and its truth",
        description="Write 16-bit frames of a simulated thermal scene, and a CSV table of its targets.",
    )
    many = _options.number(int, f"a whole number from 0 to {_MAX_TARGETS}", lambda x: 0 <= x <= _MAX_TARGETS)
    add = parser.add_argument
    add("output", type=Path, help="a .tif, .tiff or .npy file")
    add("--truth", type=_options.csv_path, metavar="CSV", help="default: the output's name with .csv")
    add("--frames", type=_options.positive_integer, default=1, metavar="N", help="default: 1")
    add("--shape", type=int, nargs=2, default=(512, 640), metavar=("ROWS", "COLS"), help="default: 512 640")
    add(
        "--targets",
        type=many,
        default=_core.SCENE["random_targets"],
        metavar="N",
        help="default: %(default)s",
    )
    add("--flock", type=many, default=0, metavar="N", help="add a flock of N such targets")
    add("--pan", type=float, nargs=2, default=(0, 0), metavar=("ROWS", "COLS"), help="camera step a frame")
    for title, options, defaults in (
        ("targets", _TARGET_OPTIONS, _core.TARGET),
        ("scene", _SCENE_OPTIONS, _core.SCENE),
    ):
        group = parser.add_argument_group(title)
        for name, meaning in options.items():
            group.add_argument(
                f"--{name.replace('_', '-')}",
                type=type(defaults[name]),
                default=defaults[name],
                metavar="X",
                help=f"{meaning} (default: %(default)g)",
            )
    add("--threads", type=_options.positive_integer, metavar="N", help="threads (default: all cores)")
    return parser


def run(args: argparse.Namespace) -> int:
    from dimtarget.fields._scene import TRUTH_DTYPE

    write = {".tif": _write_tiff, ".tiff": _write_tiff, ".npy": _write_npy}.get(args.output.suffix.lower())
    if write is None:
        raise ValueError(f"{args.output}: the clip's name must end in .tif, .tiff or .npy")
    truth_path = args.truth or args.output.with_suffix(".csv")
    if truth_path.resolve() == args.output.resolve():
        raise ValueError(f"{truth_path} cannot hold both the clip and its truth")
    frames = _scene(args).frames(args.frames, threads=args.threads)

    with io.atomic_write(truth_path) as truth_stream, io.atomic_write(args.output) as stream:
        table = csv.writer(codecs.getwriter("utf-8")(truth_stream, "backslashreplace"), lineterminator="\n")
        table.writerow(["image", *(TRUTH_DTYPE.names or ())])

        def images() -> Iterator[NDArray[np.uint16]]:
            for frame in frames:
                for row in frame.truth.tolist():
                    table.writerow([protect_text(args.output.name), *(round(x, 4) for x in row)])
                yield frame.image.round().clip(0, 65535).astype(np.uint16)

        write(stream, images(), (args.frames, *args.shape))
    say(f"Wrote {count(args.frames, 'frame')} to {args.output} and the truth to {truth_path}.")
    return 0


def _scene(args: argparse.Namespace) -> "Scene":
    from dimtarget.fields import Group, Scene, Target

    kind = {name: getattr(args, name) for name in _TARGET_OPTIONS}
    flock = Group([Target(**kind, sway=1.5)] * args.flock, speed=args.speed)
    return Scene(
        args.shape,
        targets=[Target(**kind)] * args.targets,
        groups=[flock] if args.flock else [],
        pan=args.pan,
        **{name: getattr(args, name) for name in _SCENE_OPTIONS},
    )


def _write_tiff(stream: BinaryIO, images: Iterator[NDArray[Any]], shape: tuple[int, ...]) -> None:
    import tifffile

    # A plain TIFF ends at 4 GiB, and each page needs some room for its tags.
    with tifffile.TiffWriter(stream, bigtiff=shape[0] * (2 * shape[1] * shape[2] + 512) > 4e9) as tiff:
        for image in images:
            tiff.write(image, photometric="minisblack", metadata=None)


def _write_npy(stream: BinaryIO, images: Iterator[NDArray[Any]], shape: tuple[int, ...]) -> None:
    header = {"descr": np.dtype(np.uint16).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    for image in images:
        stream.write(image.tobytes())
