"""`dimtarget evaluate`: Pd against false alarms, from images, clips or a table of detections."""

import argparse
import math
from pathlib import Path

import dimtarget as dt
from dimtarget.cli import _options
from dimtarget.cli._progress import progress
from dimtarget.evaluation import LOOSE_PFA, USUAL_ALARMS_PER_HOUR, Evaluation

HELP = "score detections against known targets"
DESCRIPTION = (
    "Measure the probability of detection (Pd) against false alarms, and for clips also the false tracks an "
    "hour, the time to alarm and the ids a target. Give images or clips to search, or a table of detections "
    "to score. A table of stills does not tell how many frames were searched: give the images as well, or "
    "--frames, or masks as the truth."
)

_TABLE_SUFFIXES = (".csv", ".jsonl", ".ndjson", ".txt", ".mot")
_RULES = {"box": "within the box grown by 2 px", "centroid": "at most 3 px from the centroid, one to one"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="files, folders, or a table of detections"
    )
    _options.add_truth_options(parser)
    parser.add_argument(
        "--frames", type=_options.positive_integer, metavar="N", help="how many frames the table comes from"
    )
    parser.add_argument(
        "--skip",
        type=_options.from_zero,
        default=0,
        metavar="N",
        help="search, but do not score, each clip's first N frames",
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
    parser.add_argument(
        "--alarms-per-hour",
        type=_options.positive,
        metavar="N",
        help="confirm a clip's tracks at N false alarms an hour (default: as the table did, or else "
        f"{USUAL_ALARMS_PER_HOUR:g})",
    )
    parser.add_argument("--curve", type=_options.csv_path, metavar="CSV", help="write the whole curve")
    parser.add_argument(
        "--pfa",
        type=_options.pfa,
        default=LOOSE_PFA,
        help="the loose rate to search at, in false detections per pixel and frame (default: %(default)g)",
    )
    _options.add_detector_options(parser)
    _options.add_input_options(parser)
    _options.add_cut_options(parser)
    _options.add_worker_options(parser)
    parser.set_defaults(search_defaults={name: parser.get_default(name) for name in _options.SEARCHING})


def run(args: argparse.Namespace) -> int:
    tables = [path for path in args.paths if path.suffix.lower() in _TABLE_SUFFIXES]
    if len(tables) > 1:
        raise ValueError("give one table of detections; the truth goes after --truth")
    for name, default in args.search_defaults.items():
        if tables and getattr(args, name) != default:
            raise ValueError(
                f"--{name.replace('_', '-')} sets up a search, but {tables[0]} is scored as it is"
            )
    scoring = ("frames", "skip", "first_frame", "unlabelled_empty", "protocol", "curve", "alarms_per_hour")
    with progress(shown=not tables) as advance, _options.open_executor(args) as executor:
        result = dt.batch.evaluate_files(
            [path for path in args.paths if path not in tables],
            args.truth,
            found=tables[0] if tables else None,
            inputs=_options.model_files(args),
            executor=executor,
            watch=advance,
            **{name: getattr(args, name) for name in scoring},
            **_options.job_options(args),
        )
    _report(result, args.false_per_frame)
    return 0


def _report(result: Evaluation, allowance: float) -> None:
    threshold = result.threshold_at(allowance)
    kept = (
        f"scores above {threshold:.4g}" if threshold > -math.inf else "all rows; a looser --pfa may add more"
    )
    print(f"Pd {result.pd_at(allowance):.1f}% at {allowance:g} false a frame ({kept})")
    print(f"All rows: {result}")
    print(f"A hit lies {_RULES[result.protocol]}.")
    if result.alarms:
        print(result.alarms)
    elif result.why_no_alarms:
        print(f"Alarms are not scored: {result.why_no_alarms}.")
