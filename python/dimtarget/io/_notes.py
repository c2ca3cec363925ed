"""Telling the user what was left out or assumed, where that need not stop the reading."""

import logging
from functools import lru_cache
from pathlib import Path


def note(path: Path, message: str) -> None:
    _log_once(path.absolute(), f"{path}: {message}")


@lru_cache(maxsize=1024)  # one search opens a file several times
def _log_once(file: Path, text: str) -> None:
    logging.getLogger("dimtarget").warning(text)


def some_of(names: list[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
