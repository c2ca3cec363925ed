"""MOTChallenge text: frame, id, left, top, width, height, confidence, and three unused fields.

Frames, ids and pixels count from 1, and a box starts at a pixel's edge, so the centre of our
pixel 0 is at 1.5.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._csv import Record, read_text
from dimtarget.io._paths import StrPath

MOT_COLUMNS = ("frame", "row", "col", "score", "size", "track")
_FIELDS = ("frame", "id", "left", "top", "width", "height", "confidence")
_FIRST_CENTRE = 1.5
_SPARE_IDS = 1_000_001  # no higher, as TrackEval makes an array of this length
_SEPARATOR = re.compile(r" *[,;\t] *| +")


class MotWriter:
    """TrackEval refuses an id twice in a frame, and misreads -1, so a row without a track gets its own."""

    def __init__(self) -> None:
        self._spare_ids = count(_SPARE_IDS)
        self._late_ids: defaultdict[int, int] = defaultdict(self._spare_ids.__next__)

    def lines(self, found: NDArray[np.void]) -> Iterator[str]:
        names = set(found.dtype.names or ())
        if "plane" in names or not names.issuperset(MOT_COLUMNS):
            raise ValueError(f"MOT text holds only 2-D detections with {', '.join(MOT_COLUMNS)}; use CSV")
        for frame, row, col, score, size, track in found[list(MOT_COLUMNS)].tolist():
            side = size if size > 0 else 1
            left, top = (centre + _FIRST_CENTRE - side / 2 for centre in (col, row))
            box = f"{left:.4f},{top:.4f},{side:.4f},{side:.4f}"
            yield f"{frame + 1},{self._id_of(track)},{box},{score:.7g},-1,-1,-1\n"

    def _id_of(self, track: int) -> int:
        if track < 0:
            return next(self._spare_ids)
        return track + 1 if track + 1 < _SPARE_IDS else self._late_ids[track]


def is_mot_text(path: StrPath) -> bool:
    """Other programs, and TrackEval, name it .txt, as spreadsheets name tables that have a header."""
    return Path(path).suffix.lower() == ".txt" and "score" not in read_text(path).casefold()


def mot_records(path: StrPath, image: str) -> Iterator[Record]:
    boxes = list(_boxes(path))
    rows_of = Counter(box.whole_number("id", -1) for box in boxes)
    for box in boxes:
        left, top, width, height, score = map(box.require, _FIELDS[2:])
        number = box.whole_number("id", -1)
        values = (
            box.whole_number("frame", 1) - 1,
            top + height / 2 - _FIRST_CENTRE,
            left + width / 2 - _FIRST_CENTRE,
            score,
            (width + height) / 2,
            -1 if number >= _SPARE_IDS and rows_of[number] == 1 else max(number - 1, -1),
        )
        yield Record(box.where, {"image": image, **dict(zip(MOT_COLUMNS, map(str, values), strict=True))})


def _boxes(path: StrPath) -> Iterator[Record]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if ";" in line or "\t" in line:  # so any comma is a decimal one
            line = re.sub(r"(?<=\d),(?=\d)", ".", line)
        where, cells = f"{path}, line {number}", _SEPARATOR.split(line.replace('"', "").strip().rstrip(",;"))
        if not any(cells):
            continue
        if not len(_FIELDS) <= len(cells) <= 10:
            raise ValueError(
                f"{where}: MOT text has no header, and 7 to 10 numbers a line: {', '.join(_FIELDS)}"
            )
        yield Record(where, dict(zip(_FIELDS, cells, strict=False)))
