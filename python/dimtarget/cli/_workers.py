"""`--workers` and `--scheduler`, for the commands that run a batch."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from dimtarget.cli._options import number

if TYPE_CHECKING:
    from dimtarget.batch import Pool

_MAX_WORKERS = 1024


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    where = parser.add_argument_group("parallel work").add_mutually_exclusive_group()
    where.add_argument(
        "--workers",
        type=number(int, f"a whole number from 1 to {_MAX_WORKERS}", lambda x: 1 <= x <= _MAX_WORKERS),
        metavar="N",
        help="share the work among N processes on this machine",
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def open_executor(args: argparse.Namespace) -> AbstractContextManager["Pool | None"]:
    """The `executor` for `dimtarget.batch`; None if neither option is given."""
    from dimtarget import batch

    if args.scheduler:
        return batch.cluster(args.scheduler)
    return batch.workers(args.workers) if args.workers else nullcontext()
