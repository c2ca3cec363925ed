"""The `dimtarget` command.

Each public module here is a subcommand, with `HELP`, `DESCRIPTION`, `add_arguments` and `run`.
"""

import argparse
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import dimtarget as dt
from dimtarget.cli import _interrupt
from dimtarget.cli._messages import USER_ERRORS, printing_the_log, report_error

__all__ = ["main"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"dimtarget: error: {message} (see '{self.prog} --help')\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    parser = _Parser(prog="dimtarget", description="Find faint small targets at a set false-alarm rate.")
    parser.add_argument("--version", action="version", version=f"dimtarget {dt.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            command = importlib.import_module(f"{__name__}.{module.name}")
            own = commands.add_parser(module.name, help=command.HELP, description=command.DESCRIPTION)
            command.add_arguments(own)
            own.set_defaults(run=command.run)
    args = parser.parse_args(argv)

    # The codecs log harmless quirks of a file; what matters reaches the user as an error.
    for codec in ("imagecodecs", "tifffile"):
        logging.getLogger(codec).setLevel(logging.CRITICAL)
    if argv is None:  # the process is ours
        _interrupt.watch_for_signals()
        if isinstance(sys.stdout, io.TextIOWrapper):  # a title or a class may be beyond the locale's letters
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with printing_the_log():
            return int(args.run(args))
    except BrokenPipeError:  # as in `dimtarget detect ... | head`; Python flushes again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("dimtarget: interrupted", file=sys.stderr)
        return _interrupt.status() or 128 + signal.SIGINT
    except USER_ERRORS as error:
        report_error(error)
        return 1
