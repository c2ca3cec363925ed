"""Reading tables of detections: this package's, or another detector's."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._columns import add_columns
from dimtarget.io._coordinates import MAP, SKY
from dimtarget.io._csv import Record, column_key, read_records, read_text
from dimtarget.io._metadata import read_metadata
from dimtarget.io._mot import is_mot_text, mot_records
from dimtarget.io._paths import StrPath
from dimtarget.io._table_writer import USUAL_COLUMNS, check_format, format_of

_REQUIRED = ("row", "col", "score")
_LOWEST = {"frame": 0, "track": -1, "flags": 0}


def read_detections(path: StrPath, *, format: str | None = None) -> dict[str, NDArray[np.void]]:
    """Read CSV, JSON Lines or MOT text into a table for each image that has rows.

    With its metadata beside it, a table comes back with the columns and types that were written.
    Otherwise only `image`, `row`, `col` and `score` are required, so that another detector's output can
    be scored: absent measurements are NaN, and further columns are floats if they can be, or text.
    """
    metadata = read_metadata(path)
    format = format or (metadata and metadata.format) or ("mot" if is_mot_text(path) else format_of(path))
    check_format(format)
    types = metadata.columns if metadata and format != "mot" else USUAL_COLUMNS
    required = [name for name in _REQUIRED if name in types]
    if format == "csv":
        numeric = [name for name in types if types[name] != "U"]
        _, records = read_records(
            path, ["image", *required], [*numeric, "plane", *SKY, *MAP], is_ours=bool(metadata)
        )
    elif format == "jsonl":
        records = list(_json_records(path))
    else:
        records = list(
            mot_records(path, metadata.images[0] if metadata and metadata.images else Path(path).stem)
        )

    columns = {name: _column(records, name, dtype) for name, dtype in types.items()}
    known = {"", "image", *(column_key(name) for name in types)}
    for name in dict.fromkeys(name for record in records for name in record.cells if name not in known):
        columns[name] = _unknown_column(records, name)
    table = add_columns(np.empty(len(records), []), columns)

    rows = defaultdict(list)
    for number, record in enumerate(records):
        rows[record.text("image")].append(number)
    return {image: table[numbers] for image, numbers in rows.items()}


def _json_records(path: StrPath) -> Iterator[Record]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{where}: not JSON ({error})") from None
        if not isinstance(row, dict) or not row.get("image"):
            raise ValueError(f"{where}: needs an object with the image's name")
        yield Record(where, {column_key(key): str(value) for key, value in row.items() if value is not None})


def _column(records: Sequence[Record], name: str, dtype: str) -> NDArray[Any]:
    kind = np.dtype(dtype).kind
    values: list[Any]
    if kind == "U":
        values = [record.text(name) for record in records]
    elif kind == "b":
        values = [record.text(name).strip().casefold() in ("true", "1") for record in records]
    elif kind == "f":
        values = [record.require(name) if name in _REQUIRED else record.number(name) for record in records]
    else:
        values = [_integer(record, name, np.iinfo(dtype)) for record in records]
    return np.array(values, dtype)


def _integer(record: Record, name: str, limits: "np.iinfo[Any]") -> int:
    cell, lowest = record.text(name).strip(), _LOWEST.get(name, limits.min)
    if not cell and name in ("track", "flags"):
        return lowest
    is_plain = cell.removeprefix("-").isdecimal() and int(cell) >= lowest
    value = int(cell) if is_plain else record.whole_number(name, lowest)  # a float has only 53 bits
    if value > limits.max:
        raise ValueError(f"{record.where}: {name} is {value}, too large for {limits.dtype}")
    return value


def _unknown_column(records: Sequence[Record], name: str) -> NDArray[Any]:
    try:
        return _column(records, name, "f8")
    except ValueError:
        return _column(records, name, "U")
