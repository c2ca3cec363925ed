"""What the commands say on standard error."""

import sys

USER_ERRORS = (OSError, ValueError, TypeError, MemoryError, ImportError)


def say(message: str) -> None:
    print(message, file=sys.stderr)


def report_error(error: BaseException, about: str = "") -> None:
    """Say on one line what went wrong."""
    if isinstance(error, OSError) and error.strerror:
        about, text = str(error.filename or about), error.strerror
    else:
        text = "not enough memory" if isinstance(error, MemoryError) else str(error)
    say(" ".join(f"dimtarget: error: {about + ': ' if about else ''}{text}".splitlines()))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
