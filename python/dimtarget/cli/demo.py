"""`dimtarget demo`: the detector at work on a simulated clip."""

import argparse
from pathlib import Path

from dimtarget import io
from dimtarget.cli import _options

HELP = "find faint targets in a simulated clip"
DESCRIPTION = "Simulate a clip with a target too faint for any one frame, search it and draw it."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("dimtarget-demo.png"),
        metavar="PNG",
        help="the picture to write (default: dimtarget-demo.png)",
    )
    parser.add_argument("--seed", type=_options.from_zero, default=0, help="chooses the scene (default: 0)")


def run(args: argparse.Namespace) -> int:
    from dimtarget.demo import FAINT, picture, search

    _options.require_png(args.output, "picture")
    with io.atomic_write(args.output) as stream:
        demo = search(args.seed)
        picture(demo).save(stream, "PNG", optimize=True)

    frames, rows, cols = demo.clip.images.shape
    streamed, alone = demo.frames_found(demo.stream), demo.frames_found(demo.stills)
    found = int((streamed >= frames / 2).sum())
    print(
        f"Simulated {len(streamed)} targets in {frames} frames of {cols} x {rows} from a panning camera.\n"
        f"Found {found} in at least half of the frames, missed {len(streamed) - found}.\n"
        f"False rows: {demo.stream.false} of {len(demo.found)} ({demo.expected_false:.0f} expected).\n"
        f"The faintest target was found in {streamed[FAINT]} frames; "
        f"searching each frame alone finds it in {alone[FAINT]}.\n"
        f"Wrote {args.output}."
    )
    return 0
