"""What the commands say on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

USER_ERRORS = (OSError, ValueError, TypeError, MemoryError, ImportError)


def say(message: str) -> None:
    print(message, file=sys.stderr)


def report_error(error: BaseException | str) -> None:
    """Say on one line what went wrong."""
    text = "not enough memory" if isinstance(error, MemoryError) else str(error)
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    say(" ".join(f"dimtarget: error: {text}".splitlines()))


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            report_error(record.getMessage())
        else:
            say("note: " * (record.levelno >= logging.WARNING) + record.getMessage())


@contextmanager
def printing_the_log() -> Iterator[None]:
    """Say what the library logs."""
    log, printer = logging.getLogger("dimtarget"), _Printer()
    level = log.level
    log.addHandler(printer)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(printer)
        log.setLevel(level)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
