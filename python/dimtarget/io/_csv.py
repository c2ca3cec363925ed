"""CSV tables as programs and spreadsheets save them: columns of numbers and of text."""

import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from dimtarget.io._notes import note
from dimtarget.io._numbers import decimal_mark, parse_number
from dimtarget.io._paths import StrPath

# A spreadsheet runs a cell that starts like this as a formula; a leading apostrophe keeps it text.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_PADDING = " \t\n\0\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"


class Record(NamedTuple):
    """One row. `where` names its file and line for messages; `mark` is the file's decimal mark."""

    where: str
    cells: dict[str, str]
    mark: str = "."

    def text(self, column: str) -> str:
        return self.cells.get(column_key(column), "")

    def number(self, column: str) -> float:
        """NaN for an empty cell."""
        cell = self.text(column).strip()
        value = parse_number(cell, self.mark) if cell else math.nan
        if value is not None:
            return value
        if self.mark == "," and parse_number(cell, ".") is not None:
            raise ValueError(f"{self.where}: {column} is {cell!r}, but other numbers have a decimal comma")
        raise ValueError(f"{self.where}: {column} is {cell!r}, not a number like 12{self.mark}5")

    def require(self, column: str) -> float:
        value = self.number(column)
        if not math.isfinite(value):
            raise ValueError(f"{self.where}: {column} needs a finite number")
        return value

    def whole_number(self, column: str, lowest: int) -> int:
        """`lowest` if the table has no such column."""
        value = self.require(column) if column_key(column) in self.cells else float(lowest)
        if not (value.is_integer() and lowest <= value < 2**53):
            raise ValueError(f"{self.where}: {column} must be a whole number from {lowest}, not {value:g}")
        return int(value)


def protect_text(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula; `read_records` undoes it."""
    return "'" + text if _FORMULA.match(text) else text


def csv_line(cells: Sequence[object]) -> str:
    """One row. Python quotes a carriage return only if its own line end has one."""
    line = io.StringIO()
    csv.writer(line).writerow(protect_text(x) if isinstance(x, str) else x for x in cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def read_text(path: StrPath, *, has_names: bool = True) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with its line ends made alike.

    The user is told of a guessed encoding, unless the file has no names that it could garble.
    """
    return io.StringIO(_decoded(Path(path), has_names), newline=None).read()


def _decoded(path: Path, has_names: bool = True) -> str:
    import ftfy  # slow to import, and images do without it

    text, encoding = ftfy.guess_bytes(path.read_bytes())
    if has_names and not encoding.startswith("utf"):
        note(path, f"read as {encoding.removeprefix('sloppy-')}; if names look garbled, save it as UTF-8")
    return text.removeprefix("\ufeff")


def read_records(
    path: StrPath, required: Sequence[str], numeric: Sequence[str], *, is_ours: bool = False
) -> tuple[list[str], list[Record]]:
    """The column names, from the row that has the `required` ones, and the rows below it.

    Only the `numeric` columns are taken as evidence of the decimal mark. In a table that `is_ours`, spaces
    around a cell are part of it.
    """
    text = _decoded(Path(path))
    try:
        delimiter, header, rows = _split(text, required, is_ours)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    for name in ("image", "class", *numeric):
        if header.count(name) > 1:
            raise ValueError(f"{path}: two columns are named {name}")

    table = []
    for line, cells in rows:
        where = f"{path}, line {line}"
        row = dict(zip_longest(header, map(_restore_text, cells[: len(header)]), fillvalue=""))
        if any(cells[len(header) :]):
            raise ValueError(f"{where}: more cells than the header has; is a decimal comma unquoted?")
        if row.get("image") == "":
            raise ValueError(f"{where}: the image name is missing")
        if row.get("image", "").casefold() == "total" and not is_ours:
            raise ValueError(f"{where}: a row of totals would count as a target; delete it")
        table.append((where, row))

    mark = decimal_mark(
        ((where, row[name]) for where, row in table for name in numeric if name in row), delimiter
    )
    return [name for name in header if name], [Record(where, row, mark) for where, row in table]


def column_key(name: str) -> str:
    return name.casefold().replace(" ", "_")


def _restore_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _split(
    text: str, required: Sequence[str], is_ours: bool
) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The delimiter under which some row names every required column, that row, and the rows below it."""
    missing = list(required)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=not is_ours)
        rows = (
            (reader.line_num, [cell if is_ours else cell.strip(_PADDING) for cell in cells])
            for cells in reader
        )
        for _, cells in rows:
            header = [column_key(_restore_text(cell).strip()) for cell in cells]
            absent = [name for name in required if name not in header]
            if not absent:
                return delimiter, header, [(line, row) for line, row in rows if any(row)]
            missing = min(missing, absent, key=len)
    raise ValueError(
        f"no column named {', '.join(missing)}; the header needs {', '.join(required)}, "
        "separated by commas, semicolons or tabs"
    )
