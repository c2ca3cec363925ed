"""`dimtarget detect`: images, clips and cubes in, a table of targets out."""

import argparse
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from dimtarget import io
from dimtarget.cli import _interrupt, _options
from dimtarget.cli._messages import count, say
from dimtarget.cli._workers import add_worker_options
from dimtarget.io._table_writer import format_of


def add_parser(commands: _options.Commands) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "detect",
        help="find targets in images, video, cubes and volumes",
        description="Find targets, and write one row for each target and frame. "
        "Positions are row and col, with (0, 0) at the first pixel's centre.",
    )
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="files or folders; - for raw frames on standard input",
    )
    _add_output_options(parser)
    rate = parser.add_argument_group("false-alarm rate").add_mutually_exclusive_group()
    rate.add_argument(
        "--pfa", type=_options.pfa, help="expected false detections per pixel and frame (default: 1e-6)"
    )
    rate.add_argument(
        "--false-per-frame", type=_options.positive, metavar="N", help="expected false detections per frame"
    )
    _options.add_detector_options(parser)
    add = _options.add_input_options(parser).add_argument
    whole = _options.positive_integer
    add("--volume", action="store_true", help="take a stack as the planes of a volume")
    add("--planes", type=whole, metavar="N", help="take each N frames as one volume")
    add("--shape", type=whole, nargs=2, metavar=("ROWS", "COLS"), help="of raw frames")
    add("--bands", type=whole, default=1, metavar="N", help="of raw frames, interleaved (default: 1)")
    add("--dtype", type=np.dtype, metavar="TYPE", help="of raw frames: uint8, uint16, '>u2', float32 ...")
    _options.add_cut_options(parser)
    add_worker_options(parser)
    return parser


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=_options.csv_path, metavar="TABLE", help="default: standard output")
    add("--format", choices=io.TABLE_FORMATS, help="default: by the table's suffix, or else csv")
    add("--tracks", type=_options.csv_path, metavar="TABLE", help="also write one row for each track")
    add("--classifier", type=Path, metavar="FILE", help="give each track a class and a group, by this model")
    add("--pictures", type=Path, metavar="DIR", help="also write a marked picture of each frame")
    add("--video", type=Path, metavar="MP4", help="also write a marked video, with track trails")
    add("--report", type=Path, metavar="HTML", help="also write a page to review the run")


def run(args: argparse.Namespace) -> int:
    from dimtarget.cli._outputs import Outputs, beside
    from dimtarget.cli._search import Job

    _check_outputs(args)
    _check_raw(args)
    job = Job(args.paths, args, args.false_per_frame)
    to_file = args.output and (args.output.is_file() or not args.output.exists())
    journal = (
        beside(args.output, "journal") if to_file and (job.paths[1:] or args.chunk or args.tile) else None
    )
    status = 0
    with ExitStack() as stack:
        outputs = Outputs(args, job, stack)
        try:
            # A bar would garble rows that go to the same terminal.
            with closing(
                job.files(journal=journal, show_progress=to_file or not sys.stdout.isatty())
            ) as files:
                for path, results in files:
                    outputs.add(path, results)
        except KeyboardInterrupt:
            if not (job.is_live and outputs.tally.frames):  # a live stream has no other end
                if to_file and outputs.tally.frames:
                    resume = "; the same command resumes" if journal else ""
                    say(f"The rows so far are in {beside(args.output, 'partial')}{resume}.")
                raise
            status = _interrupt.STATUS
        if not outputs.tally.frames:
            _remove(journal)
            if not job.failed:
                raise ValueError("there are no frames to search")
            raise SystemExit(1)  # every file is reported already, and an earlier table stays
    _remove(journal, beside(args.output, "partial") if to_file else None)

    for line in outputs.tally.lines():
        say(line)
    if job.failed:
        say(f"{len(job.failed):,} of {count(len(job.paths), 'file')} failed; all rows found are kept.")
    return status or int(bool(job.failed))


def _remove(*paths: Path | None) -> None:
    for path in filter(None, paths):
        path.unlink(missing_ok=True)


def _check_outputs(args: argparse.Namespace) -> None:
    files = [path.resolve() for path in (args.output, args.tracks, args.video, args.report) if path]
    if len(set(files)) < len(files):
        raise ValueError("each output needs a name of its own")
    # `--report *.png` would otherwise destroy the first image.
    if args.report and args.report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{args.report}: the review page's name must end in .html")
    if args.tracks and format_of(args.tracks) == "mot":
        raise ValueError(f"{args.tracks}: the track table's name must end in .csv or .jsonl")
    if args.classifier and (args.volume or args.planes):
        raise ValueError("--classifier takes 2-D clips, not volumes")


def _check_raw(args: argparse.Namespace) -> None:
    if Path("-") not in args.paths:
        if args.shape or args.dtype is not None or args.bands > 1:
            raise ValueError("--shape, --dtype and --bands are for raw frames, which the path - reads")
        return
    if len(args.paths) > 1 or not args.shape or args.dtype is None:
        raise ValueError("raw frames need - as the only path, --shape ROWS COLS and --dtype TYPE")
    for name in ("volume", "planes", "variance", "chunk", "tile", "workers", "scheduler"):
        if getattr(args, name):
            raise ValueError(f"--{name} needs files, not standard input")
    if args.classifier and (args.video or args.pictures or args.report):
        raise ValueError("classes are drawn on a second reading, which standard input does not allow")
