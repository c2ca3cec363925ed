"""The files that a run keeps beside its table, under names that the user did not choose."""

import re
from itertools import count
from pathlib import Path

_TABLE_START = re.compile(rb'image,frame,|\{"image": |\d+,-?\d+,')  # CSV, JSON Lines and MOT text


def journal_beside(table: Path) -> Path:
    """Opening it refuses a file that is no journal."""
    return Path(f"{table}.journal")


def partial_beside(table: Path) -> Path:
    """A name for an interrupted run's rows: one that is free, or holds those of an earlier attempt."""
    names = (Path(f"{table}{f'.{number}' if number > 1 else ''}.partial") for number in count(1))
    return next(path for path in names if not path.exists() or _holds_rows(path))


def _holds_rows(path: Path) -> bool:
    if not path.is_file() or path.is_symlink():
        return False
    with path.open("rb") as file:
        return bool(_TABLE_START.match(file.read(64)))
