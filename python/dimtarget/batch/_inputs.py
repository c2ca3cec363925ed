"""What an input's header says, which a run must know before it searches any frame."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dimtarget._core.detect import DETECTION
from dimtarget._results import Table, table_of
from dimtarget.batch._reading import Reading
from dimtarget.batch._search import SearchError, blaming


@dataclass(frozen=True)
class Input:
    """A file, or a folder that is a clip.

    `name` is text so that a journal watches `files` alone: a folder may also hold the run's own outputs.
    """

    name: str
    files: tuple[Path, ...] = ()
    is_volume: bool = False
    has_times: bool = False
    coordinates: tuple[str, ...] = ()
    frame_rate: float | None = None
    is_clip: bool | None = None  # None until its frames are read

    @property
    def path(self) -> Path:
        return Path(self.name)


def survey(path: Path, reading: Reading) -> Input:
    """A file that cannot be opened has nothing to declare. The search reports it in its turn."""
    with suppress(SearchError), blaming(path), reading.open(path) as source:
        is_clip = None
        with suppress(ValueError):
            is_clip = reading.is_clip(source)
        return Input(
            str(path),
            tuple(source.files),
            reading.is_volume(source),
            source.has_times or bool(reading.frame_rate),
            source.coordinates,
            reading.frame_rate or source.frame_rate,
            is_clip,
        )
    return Input(str(path), (path,))


def files_of(path: Path) -> list[Path]:
    """The file, and those that its pixels come from, such as an ENVI header's data."""
    return [path, *survey(path, Reading(clip=False)).files]


def empty_table(inputs: Sequence[Input]) -> Table:
    """All rows of one table have the same columns, so it has each that any of its inputs has."""
    usual = table_of(np.empty(0, DETECTION), volume=any(x.is_volume for x in inputs))
    extra = ["time" for x in inputs if x.has_times] + [name for x in inputs for name in x.coordinates]
    return np.empty(0, [*usual.dtype.descr, *((name, float) for name in dict.fromkeys(extra))])


def widened(rows: Table, like: Table) -> Table:
    """`rows` with the columns of `like`. Those that it lacks are NaN."""
    if rows.dtype.names == like.dtype.names:
        return rows
    wider = np.empty(len(rows), like.dtype)
    for name in like.dtype.names or ():
        wider[name] = rows[name] if name in (rows.dtype.names or ()) else np.nan
    return wider
