"""Writing tables of detections as CSV, JSON Lines or MOT text."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._atomic import atomic_write
from dimtarget.io._csv import csv_line
from dimtarget.io._metadata import Metadata, check_replaceable, metadata_path, write_metadata
from dimtarget.io._mot import MotWriter
from dimtarget.io._paths import StrPath

TABLE_FORMATS = ("csv", "jsonl", "mot")
MEASURED = ("row", "col", "score", "amplitude", "flux", "size", "position_error")
USUAL_COLUMNS = {"frame": "i8", **dict.fromkeys(MEASURED, "f8"), "track": "i8", "flags": "i8"}
_FORMAT_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".mot": "mot"}


def format_of(path: StrPath) -> str:
    """The format in which a table of this name is written."""
    return _FORMAT_BY_SUFFIX.get(Path(path).suffix.lower(), "csv")


def check_format(format: str) -> str:
    if format not in TABLE_FORMATS:
        raise ValueError(f"format must be one of {', '.join(TABLE_FORMATS)}, not {format!r}")
    return format


class DetectionWriter:
    """Writes tables to a binary stream as "csv", "jsonl" or "mot". The first table sets the columns."""

    def __init__(self, stream: BinaryIO, *, format: str = "csv") -> None:
        self._stream = stream
        self._format = check_format(format)
        self._columns: dict[str, str] = {}
        self._images: dict[str, None] = {}
        self._mot = MotWriter()

    def write(self, image: StrPath, found: NDArray[np.void]) -> None:
        """Append and flush the rows of a structured array, which were found in `image`."""
        columns, name = _column_types(found), str(image)
        if self._columns and list(columns) != list(self._columns):
            raise ValueError(
                f"{name} has the columns {list(columns)}, but earlier rows {list(self._columns)}"
            )
        if self._format == "mot":
            if self._images and name not in self._images:
                raise ValueError(f"MOT text holds one clip, so {name} needs a file of its own")
            text = "".join(self._mot.lines(found))
        elif self._format == "jsonl":
            text = _json_lines(name, found)
        else:
            text = "".join(map(csv_line, _rows(name, found)))
        self._start(columns)
        self._images[name] = None
        self._put(text)

    def _start(self, columns: dict[str, str]) -> None:
        if not self._columns:
            self._columns = columns
            if self._format == "csv":
                self._put(csv_line(["image", *columns]))

    def _put(self, text: str) -> None:
        self._stream.write(text.encode("utf-8", "backslashreplace"))
        self._stream.flush()


@contextmanager
def detection_writer(
    path: StrPath,
    *,
    format: str | None = None,
    options: Mapping[str, Any] | None = None,
    inputs: Iterable[StrPath] = (),
    partial: StrPath | None = None,
) -> Iterator[DetectionWriter]:
    """Write a table, and `options` and versions in `<path>.meta.json`, when the block ends without an error.

    By default, .jsonl and .ndjson mean JSON Lines, .mot MOT text, and other suffixes CSV.
    Neither file may be one of `inputs`. `partial` is as for `atomic_write`.
    """
    inputs = list(inputs)
    is_device = Path(path).exists() and not Path(path).is_file()
    if not is_device:
        check_replaceable(path)
    with ExitStack() as beside, atomic_write(path, inputs=inputs, partial=partial) as stream:
        notes = None if is_device else beside.enter_context(atomic_write(metadata_path(path), inputs=inputs))
        writer = DetectionWriter(stream, format=format or format_of(path))
        yield writer
        writer._start(USUAL_COLUMNS)
        if notes:
            write_metadata(
                notes, Metadata(writer._format, writer._columns, [*writer._images], dict(options or {}))
            )
            notes.flush()  # a full disk must show before the table replaces an earlier one


def write_detections(
    path: StrPath,
    tables: Mapping[str, NDArray[np.void]],
    *,
    format: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> None:
    """Write the table of each image, keyed by the image's path, as one file; see `detection_writer`."""
    with detection_writer(path, format=format, options=options, inputs=tables) as writer:
        for image, found in tables.items():
            writer.write(image, found)


def _column_types(found: NDArray[np.void]) -> dict[str, str]:
    if not found.dtype.names or found.ndim != 1 or "image" in found.dtype.names:
        raise ValueError("a table must be a 1-D structured array without a column named image")
    types = {name: found.dtype[name] for name in found.dtype.names}
    for name, dtype in types.items():
        if dtype.kind not in "biufUSO":
            raise ValueError(f"column {name} must hold one number or text a row, not {dtype}")
    return {name: dtype.str[1:] if dtype.kind in "biuf" else "U" for name, dtype in types.items()}


def _values(column: NDArray[Any]) -> list[Any]:
    """Python values that print with the fewest digits that read back exactly."""
    if column.dtype.kind == "f" and column.dtype != float:
        return [float(digits) for digits in column.astype(str)]
    return list(column.tolist() if column.dtype.kind in "biuf" else map(str, column.astype(str)))


def _rows(image: str, found: NDArray[np.void]) -> Iterator[tuple[Any, ...]]:
    return zip([image] * len(found), *(_values(found[name]) for name in found.dtype.names or ()), strict=True)


def _json_lines(image: str, found: NDArray[np.void]) -> str:
    names = ("image", *(found.dtype.names or ()))
    return "".join(json_line(dict(zip(names, row, strict=True))) for row in _rows(image, found))


def json_line(record: Mapping[str, Any]) -> str:
    """One line of strict JSON, in which NaN and infinity are null."""
    plain = {name: None if isinstance(x, float) and not math.isfinite(x) else x for name, x in record.items()}
    return json.dumps(plain) + "\n"
