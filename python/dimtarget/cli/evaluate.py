"""`dimtarget evaluate`: Pd against false alarms, from images, clips or a table of detections."""

import argparse
import math
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget.cli import _options
from dimtarget.cli._messages import count, say
from dimtarget.cli._workers import add_worker_options
from dimtarget.evaluation import Evaluation, evaluate
from dimtarget.io._paths import require_distinct_names
from dimtarget.io._truth import holds_masks

_Tables = dict[io.FrameKey, NDArray[np.void]]

_SEARCH_OPTIONS = (
    *("pfa", "size", "template", "spectrum", "polarity", "mask", "moving_only"),
    *(
        "grey",
        "verifier",
        "predictor",
        "adapt_weights",
        "threshold",
        "calibrate",
        "variance",
        "chunk",
        "tile",
    ),
)
_TABLE_SUFFIXES = (".csv", ".jsonl", ".ndjson", ".txt", ".mot")
_RULES = {"box": "within the box grown by 2 px", "centroid": "at most 3 px from the centroid, one to one"}


def add_parser(commands: _options.Commands) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "evaluate",
        help="score detections against known targets",
        description="Measure the probability of detection (Pd) against false alarms. "
        "Give images or clips to search, or a table of detections to score. A table does not tell "
        "how many frames were searched: give the images as well, or --frames, or masks as the truth.",
    )
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="files, folders, or a table of detections"
    )
    parser.add_argument(
        "--truth",
        required=True,
        type=Path,
        metavar="PATH",
        help="a CSV of boxes, a mask or YOLO text, or a folder of them",
    )
    parser.add_argument(
        "--frames", type=_options.positive_integer, metavar="N", help="how many frames the table comes from"
    )
    from_zero = _options.number(int, "a whole number from 0", lambda x: x >= 0)
    parser.add_argument(
        "--skip",
        type=from_zero,
        default=0,
        metavar="N",
        help="search, but do not score, each clip's first N frames",
    )
    parser.add_argument(
        "--first-frame",
        type=from_zero,
        metavar="N",
        help="the number in the name of the first frame's truth file",
    )
    parser.add_argument(
        "--protocol",
        choices=list(_RULES),
        default="box",
        help=f"a hit lies {_RULES['box']} (box, the default), or {_RULES['centroid']} (centroid)",
    )
    parser.add_argument(
        "--false-per-frame",
        type=_options.number(float, "a number from 0", lambda x: 0 <= x < math.inf),
        default=0.1,
        metavar="N",
        help="report Pd at this many false detections a frame (default: 0.1)",
    )
    parser.add_argument("--curve", type=_options.csv_path, metavar="CSV", help="write the whole curve")
    parser.add_argument(
        "--pfa",
        type=_options.pfa,
        default=1e-4,
        help="the loose rate to search at, in false detections per pixel and frame (default: 1e-4)",
    )
    _options.add_detector_options(parser)
    _options.add_input_options(parser)
    _options.add_cut_options(parser)
    add_worker_options(parser)
    parser.set_defaults(search_defaults={name: parser.get_default(name) for name in _SEARCH_OPTIONS})
    return parser


def run(args: argparse.Namespace) -> int:
    from dimtarget.cli._search import files_read

    table, files = _inputs(args)
    require_distinct_names(files)
    truth = _read_truth(files, args)
    if files:
        _check_coverage(set(map(_name, files)), truth, args.truth)

    found = _read_found(table) if table else _search(files, args)
    frames = _frames(table, files, found, truth, args) if table else list(found)
    scored = {key.image for key in frames}
    _require_among(frames, [key for key in truth if key.image in scored], args.truth)
    blank: list[list[float]] = [[]] * ((args.frames or len(frames)) - len(frames))
    frames = [key for key in frames if key.frame >= args.skip]
    if args.skip and (args.frames or not frames):
        raise ValueError(f"--skip {args.skip} needs the clips themselves, with more frames than that")
    result = evaluate(
        [*(found.get(key, []) for key in frames), *blank],
        [*(truth.get(key, []) for key in frames), *blank],
        protocol=args.protocol,
    )
    if not result.targets:
        say("note: the truth holds no target in these frames, so Pd is undefined")
    _report(result, args.false_per_frame)
    if args.curve:
        labels = args.truth.iterdir() if args.truth.is_dir() else [args.truth]
        _write_curve(args.curve, result, inputs=[*args.paths, *labels, *files_read(files, args)])
    return 0


def _inputs(args: argparse.Namespace) -> tuple[Path | None, list[Path]]:
    """The table of detections, if there is one, and the images and clips."""
    from dimtarget.cli._search import reading_of

    tables = [path for path in args.paths if path.suffix.lower() in _TABLE_SUFFIXES]
    files = reading_of(args).inputs(*(path for path in args.paths if path not in tables))
    if len(tables) > 1:
        raise ValueError("give one table of detections; the truth goes after --truth")
    if files and args.frames:
        raise ValueError("give the images or --frames, not both")
    for name, default in args.search_defaults.items():
        if tables and getattr(args, name) != default:
            raise ValueError(
                f"--{name.replace('_', '-')} sets up a search, but {tables[0]} is scored as it is"
            )
    return tables[0] if tables else None, files


def _name(path: str | Path) -> str:
    return io.image_name(Path(path).absolute())


def _read_truth(files: Sequence[Path], args: argparse.Namespace) -> _Tables:
    """Truth may name a single clip's frames one by one, or not name the clip at all."""
    from dimtarget.cli._search import reading_of

    if len(files) == 1:
        with reading_of(args).open(files[0]) as source:
            if source.is_clip or args.clip:
                return io.read_truth(args.truth, clip=files[0], first_frame=args.first_frame)
    return io.read_truth(args.truth, images=files)


def _check_coverage(images: set[str], truth: _Tables, truth_path: Path) -> None:
    """Names that fail to pair up would otherwise pass for frames without targets."""
    labelled = {key.image for key in truth}
    if holds_masks(truth_path) and images - labelled:
        raise ValueError(f"{truth_path} has no mask named {min(images - labelled)!r}")
    if labelled and not labelled & images:
        raise ValueError(f"{truth_path} names none of the images: {min(labelled)!r}, not {min(images)!r}")
    if unused := labelled - images:
        say(f"note: left out the truth of {count(len(unused), 'image')} not given, such as {min(unused)!r}")


def _read_found(path: Path) -> _Tables:
    tables = io.read_detections(path)
    require_distinct_names(tables)
    return {
        io.FrameKey(_name(image), int(frame)): table[table["frame"] == frame]
        for image, table in tables.items()
        for frame in np.unique(table["frame"])
    }


def _search(files: Sequence[Path], args: argparse.Namespace) -> _Tables:
    from dimtarget.cli._search import Job

    job = Job(files, args)
    with closing(job.files()) as searched:
        found = {io.FrameKey(_name(path), x.number): x.found for path, results in searched for x in results}
    if job.failed:
        raise ValueError(f"{count(len(job.failed), 'file')} failed, and a partial score would mislead")
    return found


def _frames(
    table: Path, files: Sequence[Path], found: _Tables, truth: _Tables, args: argparse.Namespace
) -> list[io.FrameKey]:
    """The frames to score. A table cannot tell: a frame without rows leaves no trace in it."""
    from dimtarget.cli._search import reading_of

    if files:
        reading = reading_of(args)
        frames = [
            io.FrameKey(_name(file), frame.index) for file in files for _, frame in reading.frames(file)
        ]
    elif holds_masks(args.truth):
        frames = list(truth)
    elif args.frames:
        frames = list(truth | found)
        if truth and found and not truth.keys() & found.keys():
            say(f"note: {table} and {args.truth} have no image name in common")
    else:
        raise ValueError("frames without rows count too: give the images as well, or --frames N")

    if args.frames and args.frames < len(frames):
        raise ValueError(f"--frames is {args.frames}, but the tables name {len(frames)} frames")
    _require_among(frames, found, table)
    return frames


def _require_among(frames: Collection[io.FrameKey], keys: Collection[io.FrameKey], source: Path) -> None:
    if unknown := set(keys) - set(frames):
        image, frame = min(unknown)
        raise ValueError(f"{source} names frame {frame} of {image!r}, which is not among the frames to score")


def _report(result: Evaluation, allowance: float) -> None:
    threshold = result.threshold_at(allowance)
    kept = (
        f"scores above {threshold:.4g}" if threshold > -math.inf else "all rows; a looser --pfa may add more"
    )
    print(f"Pd {result.pd_at(allowance):.1f}% at {allowance:g} false a frame ({kept})")
    print(f"All rows: {result}")
    print(f"A hit lies {_RULES[result.protocol]}.")


def _write_curve(path: Path, result: Evaluation, inputs: Sequence[Path]) -> None:
    curve = result.curve()
    with io.atomic_write(path, inputs=inputs) as stream:
        np.savetxt(stream, curve, "%.7g", ",", header=",".join(curve.dtype.names or ()), comments="")
