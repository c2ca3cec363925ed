"""MOTChallenge text: frame, id, left, top, width, height, confidence, and three unused fields.

Frames, ids and pixels count from 1, and a box starts at a pixel's edge, so the centre of our
pixel 0 is at 1.5.
"""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._csv import Record, read_text
from dimtarget.io._paths import StrPath

MOT_COLUMNS = ("frame", "row", "col", "score", "size", "track")
_FIELDS = ("frame", "id", "left", "top", "width", "height", "confidence")
_FIRST_CENTRE = 1.5
_SEPARATOR = re.compile(r" *[,;\t] *| +")


def mot_lines(found: NDArray[np.void]) -> Iterator[str]:
    names = set(found.dtype.names or ())
    if "plane" in names or not names.issuperset(MOT_COLUMNS):
        raise ValueError(f"MOT text holds only 2-D detections with {', '.join(MOT_COLUMNS)}; use CSV")
    for frame, row, col, score, size, track in found[list(MOT_COLUMNS)].tolist():
        side = size if size > 0 else 1
        left, top = (centre + _FIRST_CENTRE - side / 2 for centre in (col, row))
        box = f"{left:.4f},{top:.4f},{side:.4f},{side:.4f}"
        yield f"{frame + 1},{track + 1 if track >= 0 else -1},{box},{score:.7g},-1,-1,-1\n"


def mot_records(path: StrPath, image: str) -> Iterator[Record]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        where, cells = f"{path}, line {number}", _SEPARATOR.split(line.replace('"', "").strip().rstrip(",;"))
        if not any(cells):
            continue
        if not len(_FIELDS) <= len(cells) <= 10:
            raise ValueError(
                f"{where}: MOT text has no header, and 7 to 10 numbers a line: {', '.join(_FIELDS)}"
            )
        box = Record(where, dict(zip(_FIELDS, cells, strict=False)))
        left, top, width, height, score = map(box.require, _FIELDS[2:])
        values = (
            box.whole_number("frame", 1) - 1,
            top + height / 2 - _FIRST_CENTRE,
            left + width / 2 - _FIRST_CENTRE,
            score,
            (width + height) / 2,
            max(box.whole_number("id", -1) - 1, -1),
        )
        yield Record(box.where, {"image": image, **dict(zip(MOT_COLUMNS, map(str, values), strict=True))})
