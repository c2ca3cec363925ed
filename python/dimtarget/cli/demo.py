"""`dimtarget demo`: the detector at work on a simulated scene."""

import argparse
from pathlib import Path

import dimtarget as dt
from dimtarget import io, plot
from dimtarget.cli import _options
from dimtarget.evaluation import evaluate


def add_parser(commands: _options.Commands) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "demo",
        help="find faint targets in a simulated scene",
        description="Simulate faint targets among clouds, find them with the defaults and draw the result.",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("dimtarget-demo.png"),
        metavar="PNG",
        help="the picture to write (default: dimtarget-demo.png)",
    )
    parser.add_argument(
        "--seed",
        type=_options.number(int, "a whole number from 0", lambda x: x >= 0),
        default=0,
        help="chooses the scene (default: 0)",
    )
    return parser


def run(args: argparse.Namespace) -> int:
    from dimtarget._scene import simulate  # loads numpy.random, which --help does without

    if args.output.suffix.lower() != ".png":
        raise ValueError(f"{args.output}: the picture is a PNG file, so its name must end in .png")
    image, truth = simulate(args.seed)
    found, summary = dt.detect(image, return_summary=True)
    result = evaluate([found], [truth])
    with io.atomic_write(args.output) as stream:
        plot.mark(image, found, truth=truth).save(stream, "PNG")

    print(
        f"Simulated {result.targets} faint targets among clouds, {image.shape[1]} x {image.shape[0]} pixels."
    )
    print(
        f"Found {result.hits}, missed {result.targets - result.hits}, "
        f"false {result.false} (expected {summary.expected_false:.2g})."
    )
    print(f"Wrote {args.output}: squares are the true targets, rings the detections with their scores.")
    return 0
