"""`dimtarget detect`: images, clips and cubes in, a table of targets out."""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np

import dimtarget as dt
from dimtarget import io
from dimtarget.cli import _interrupt, _options, _stages
from dimtarget.cli._messages import count, say
from dimtarget.cli._progress import progress
from dimtarget.evaluation import USUAL_ALARMS_PER_HOUR

HELP = "find targets in images, video, cubes and volumes"
DESCRIPTION = (
    "Find targets, and write one row for each target and frame. "
    "Positions are row and col, with (0, 0) at the first pixel's centre."
)

_NOT_SETTINGS = ("run", "paths", "output", "tracks", "alarms", "pictures", "video", "report")


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    _add_alarm_options(parser)
    _options.add_detector_options(parser)
    add = _options.add_input_options(parser).add_argument
    whole = _options.positive_integer
    add("--volume", action="store_true", help="take a stack as the planes of a volume")
    add("--planes", type=whole, metavar="N", help="take each N frames as one volume")
    add("--shape", type=whole, nargs=2, metavar=("ROWS", "COLS"), help="of raw frames")
    add("--bands", type=whole, default=1, metavar="N", help="of raw frames, interleaved (default: 1)")
    add("--dtype", type=np.dtype, metavar="TYPE", help="of raw frames: uint8, uint16, '>u2', float32 ...")
    _options.add_cut_options(parser)
    _options.add_worker_options(parser)


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=_options.csv_path, metavar="TABLE", help="default: standard output")
    add("--format", choices=io.TABLE_FORMATS, help="default: by the table's suffix, or else csv")
    add("--tracks", type=_options.csv_path, metavar="TABLE", help="also write one row for each track")
    add("--classifier", type=Path, metavar="FILE", help="give each track a class and a group, by this model")
    add("--pictures", type=Path, metavar="DIR", help="also write a marked picture of each frame")
    add("--video", type=Path, metavar="MP4", help="also write a marked video, with track trails")
    add("--report", type=Path, metavar="HTML", help="also write a page to review the run")


def _add_alarm_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("alarms, for clips").add_argument
    add(
        "--alarms",
        type=_options.csv_path,
        metavar="FILE",
        help="write a JSON line at once when a track is confirmed, and when it ends; - for standard output",
    )
    add(
        "--alarms-per-hour",
        type=_options.positive,
        metavar="N",
        help=f"confirm tracks at N false alarms an hour (default with --alarms: {USUAL_ALARMS_PER_HOUR:g})",
    )


def run(args: argparse.Namespace) -> int:
    from dimtarget.cli._tally import Tally

    job, tally = _job(args), Tally(args.alarms_per_hour or (args.alarms and USUAL_ALARMS_PER_HOUR))
    polarity = dt.batch.PolarityCheck(job)
    classifier = args.classifier and _stages.model("classifier", args.classifier, dt.groups.TrackClassifier)
    alarms = sys.stdout.buffer if args.alarms == Path("-") else args.alarms
    # A bar would garble lines that go to the same terminal.
    shown = (args.output is not None and alarms is args.alarms) or not sys.stdout.isatty()
    with progress(len(job.paths), shown=shown) as advance, _options.open_executor(args) as executor:

        def watch(path: Path, result: "dt.batch.FrameResult") -> None:
            tally.add(path, result)
            polarity.add(path, result)
            advance(path, result)

        failed = dt.batch.write_outputs(
            job,
            args.output or sys.stdout.buffer,
            **{name: getattr(args, name) for name in ("format", "tracks", "pictures", "video", "report")},
            alarms=alarms,
            classifier=classifier,
            options={name: value for name, value in vars(args).items() if name not in _NOT_SETTINGS},
            inputs=_options.model_files(args),
            executor=executor,
            watch=watch,
            on_alarm=tally.add_alarm,
        )
    if tally.frames:
        for line in tally.lines():
            say(line)
        if better := polarity.better:
            say(
                f"The polarity may be wrong: the frames sampled hold a clear {better} target and no "
                f"{args.polarity} one. Give --polarity {better}, or --polarity both."
            )
        if failed:
            say(f"{len(failed):,} of {count(len(job.paths), 'file')} failed; all rows found are kept.")
    return _interrupt.status() or int(bool(failed))


def _job(args: argparse.Namespace) -> "dt.batch.Job":
    options: dict[str, Any] = _options.job_options(args) | {
        "false_per_frame": args.false_per_frame,
        "alarms_per_hour": args.alarms_per_hour,
        "spatial_dims": 3 if args.volume else None,
        "planes": args.planes,
    }
    if Path("-") not in args.paths:
        if args.shape or args.dtype is not None or args.bands > 1:
            raise ValueError("--shape, --dtype and --bands are for raw frames, which the path - reads")
        return dt.batch.Job(args.paths, **options)
    if len(args.paths) > 1 or not args.shape or args.dtype is None:
        raise ValueError("raw frames need - as the only path, --shape ROWS COLS and --dtype TYPE")
    for name in ("workers", "scheduler"):
        if getattr(args, name):
            raise ValueError(f"--{name} needs files, not standard input")
    frames = io.read_raw(sys.stdin.buffer, shape=(*args.shape, args.bands), dtype=args.dtype)
    return dt.batch.Job.live(_interrupt.until_signal(frames), "stdin", **options)
