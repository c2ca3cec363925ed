"""CSV tables as programs and spreadsheets save them: columns of numbers and of text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from dimtarget.io._paths import StrPath

# A spreadsheet runs a cell that starts like this as a formula; a leading apostrophe keeps it text.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([,\s'\u2019]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([.\s'\u2019]\d{3})+(,\d*)?"),
}


class Record(NamedTuple):
    """One row. `where` names its file and line for messages; `mark` is the file's decimal mark."""

    where: str
    cells: dict[str, str]
    mark: str = "."

    def text(self, column: str) -> str:
        return self.cells.get(column_key(column), "")

    def number(self, column: str) -> float:
        """NaN for an empty cell."""
        cell = self.text(column)
        return _number(self.where, column, cell, self.mark) if cell else math.nan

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


def read_text(path: StrPath) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with its line ends made alike."""
    import ftfy  # slow to import, and images do without it

    text, _ = ftfy.guess_bytes(Path(path).read_bytes())
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()


def read_records(
    path: StrPath, required: Sequence[str], numeric: Sequence[str]
) -> tuple[list[str], list[Record]]:
    """The column names, from the row that has the `required` ones, and the rows below it.

    Only the `numeric` columns are taken as evidence of the decimal mark.
    """
    text = read_text(path)
    try:
        delimiter, header, rows = _split(text, required)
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
        if row.get("image", "").casefold() == "total":
            raise ValueError(f"{where}: a row of totals would count as a target; delete it")
        table.append((where, row))

    mark = _decimal_mark(
        ((where, row[name]) for where, row in table for name in numeric if name in row), delimiter
    )
    return [name for name in header if name], [Record(where, row, mark) for where, row in table]


def column_key(name: str) -> str:
    return name.casefold().replace(" ", "_")


def _restore_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _split(text: str, required: Sequence[str]) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The delimiter under which some row names every required column, that row, and the rows below it."""
    missing = list(required)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        for _, cells in rows:
            header = [column_key(_restore_text(cell)) for cell in cells]
            absent = [name for name in required if name not in header]
            if not absent:
                return delimiter, header, [(line, row) for line, row in rows if any(row)]
            missing = min(missing, absent, key=len)
    raise ValueError(
        f"no column named {', '.join(missing)}; the header needs {', '.join(required)}, "
        "separated by commas, semicolons or tabs"
    )


def _decimal_mark(cells: Iterable[tuple[str, str]], delimiter: str) -> str:
    """The file's decimal mark, from a number that can be read in only one way."""
    doubtful = None
    for where, cell in cells:
        marks = re.findall("[.,]", cell)
        if _DECIMAL_OR_THOUSANDS.fullmatch(cell):
            if delimiter != "," or marks != ["."]:
                doubtful = doubtful or (where, cell)
        elif marks and marks.count(marks[-1]) == 1:
            return str(marks[-1])
    if doubtful:
        where, cell = doubtful
        raise ValueError(f"{where}: {cell} could be a decimal or thousands; save it without digit grouping")
    return "."


def _number(where: str, column: str, cell: str, mark: str) -> float:
    digits = re.sub(rf"[^\d+\-{mark}]", "", cell) if _GROUPED[mark].fullmatch(cell) else cell
    if mark == "," and "." in digits:
        raise ValueError(f"{where}: {column} is {cell!r}, but other numbers have a decimal comma")
    try:
        return float(digits.replace(mark, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError(f"{where}: {column} is {cell!r}, not a number like 12{mark}5") from None
