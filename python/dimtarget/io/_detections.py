"""Tables of detections as CSV."""

import codecs
import csv
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._atomic import atomic_write
from dimtarget.io._csv import Record, protect_text, read_records
from dimtarget.io._paths import StrPath

_REQUIRED = ("row", "col", "score")
_MEASURED = ("amplitude", "flux", "size", "position_error")
_COLUMNS = ("frame", *_REQUIRED, *_MEASURED, "track", "flags")
_DTYPE = np.dtype([(name, "f8" if name in _REQUIRED + _MEASURED else "i8") for name in _COLUMNS])


class DetectionWriter:
    """Writes a CSV header to a binary stream, then the detections of one image after another."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._rows = csv.writer(codecs.getwriter("utf-8")(stream, "backslashreplace"), lineterminator="\n")
        self._rows.writerow(["image", *_COLUMNS])

    def write(self, image: StrPath, found: NDArray[np.void]) -> None:
        """Append and flush the table that `detect` gave for `image`."""
        name = protect_text(str(image))
        for row in found[list(_COLUMNS)].tolist():
            self._rows.writerow([name, *(f"{x:.7g}" if isinstance(x, float) else x for x in row)])
        self._stream.flush()


def write_detections(path: StrPath, tables: Mapping[str, NDArray[np.void]]) -> None:
    """Write the table of each image, keyed by the image's path, as one CSV file."""
    with atomic_write(path, inputs=tables) as stream:
        writer = DetectionWriter(stream)
        for image, found in tables.items():
            writer.write(image, found)


def read_detections(path: StrPath) -> dict[str, NDArray[np.void]]:
    """Read a detections CSV into a table for each image that has rows.

    Only `image`, `row`, `col` and `score` are required, so that another detector's output can be scored.
    Absent measurements are NaN.
    """
    rows = defaultdict(list)
    for record in read_records(path, _REQUIRED, ("frame", *_MEASURED, "track", "flags")):
        rows[record.image].append(_detection(record))
    return {image: np.array(table, _DTYPE) for image, table in rows.items()}


def _detection(record: Record) -> tuple[Any, ...]:
    return (
        record.whole_number("frame", 0),
        *map(record.require, _REQUIRED),
        *(record.numbers.get(name, math.nan) for name in _MEASURED),
        record.whole_number("track", -1),
        record.whole_number("flags", 0),
    )
