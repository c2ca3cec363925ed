"""`dimtarget detect`: image files in, a table of targets out."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

from dimtarget import io
from dimtarget.cli import _options
from dimtarget.cli._messages import count, say
from dimtarget.cli._pictures import PictureFolder
from dimtarget.cli._search import Search
from dimtarget.cli._tally import Tally


def add_parser(commands: _options.Commands) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "detect",
        help="find targets in image files and folders",
        description="Find targets in PNG, TIFF, JPEG and BMP images, and write one CSV row for each. "
        "Positions are row and col, with (0, 0) at the first pixel's centre.",
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="image files, or folders of them")
    parser.add_argument(
        "-o", "--output", type=_options.csv_path, metavar="CSV", help="the table (default: standard output)"
    )
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="also write a marked picture a frame")
    rate = parser.add_argument_group("false-alarm rate").add_mutually_exclusive_group()
    rate.add_argument(
        "--pfa",
        type=_options.pfa,
        default=1e-6,
        help="expected false detections per pixel and frame (default: 1e-6)",
    )
    rate.add_argument(
        "--false-per-frame", type=_options.positive, metavar="N", help="expected false detections per frame"
    )
    _options.add_detector_options(parser)
    return parser


def run(args: argparse.Namespace) -> int:
    search = Search(io.list_images(*args.paths), args, args.false_per_frame)
    output = (
        io.atomic_write(args.output, inputs=search.inputs) if args.output else nullcontext(sys.stdout.buffer)
    )
    tally = Tally()
    with output as stream:
        pictures = PictureFolder(args.pictures, search.inputs) if args.pictures else None
        table = io.DetectionWriter(stream)
        for result in search.results(show_progress=not stream.isatty()):  # a bar would garble the rows
            table.write(result.path, result.found)
            tally.add(result)
            if pictures:
                pictures.save(result)
        if not tally.frames:
            raise SystemExit(1)  # every file is reported already, and an earlier table stays

    for line in tally.lines():
        say(line)
    if search.failed:
        say(f"{len(search.failed):,} of {count(len(search.files), 'file')} failed; the other rows are kept.")
    return 1 if search.failed else 0
