"""CSV tables as programs and spreadsheets save them: a text column `image`, and numbers."""

import csv
import io
import math
import re
from collections.abc import Sequence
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
    """One row. `where` names its file and line for messages; empty cells are absent from `numbers`."""

    where: str
    image: str
    numbers: dict[str, float]

    def require(self, column: str) -> float:
        value = self.numbers.get(column, math.nan)
        if not math.isfinite(value):
            raise ValueError(f"{self.where}: {column} needs a finite number")
        return value

    def whole_number(self, column: str, default: int) -> int:
        value = self.numbers.get(column, float(default))
        if not (value.is_integer() and default <= value < 2**31):
            raise ValueError(f"{self.where}: {column} must be a whole number from {default}, not {value:g}")
        return int(value)


def protect_text(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula; `read_records` undoes it."""
    return "'" + text if _FORMULA.match(text) else text


def read_records(path: StrPath, required: Sequence[str], optional: Sequence[str]) -> list[Record]:
    """Read the column `image` and the named numeric columns, from below the row that names them."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        delimiter, header, rows = _split(text, ["image", *required])
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save the table as CSV UTF-8") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None

    columns = [name for name in (*required, *optional) if name in header]
    for name in ("image", *columns):
        if header.count(name) > 1:
            raise ValueError(f"{path}: two columns are named {name}")

    table = []
    for line, cells in rows:
        where, row = f"{path}, line {line}", dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]):
            raise ValueError(f"{where}: more cells than the header has; is a decimal comma unquoted?")
        if not row.get("image"):
            raise ValueError(f"{where}: the image name is missing")
        if row["image"].casefold() == "total":
            raise ValueError(f"{where}: a row of totals would count as a target; delete it")
        table.append((where, row["image"], {name: row[name] for name in columns if row.get(name)}))

    mark = _decimal_mark([(where, cell) for where, _, row in table for cell in row.values()], delimiter)
    return [
        Record(where, _restore_text(image), {name: _number(where, name, row[name], mark) for name in row})
        for where, image, row in table
    ]


def _restore_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _split(text: str, required: Sequence[str]) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The delimiter under which some row names every required column, that row, and the rows below it."""
    missing = list(required)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        for _, cells in rows:
            header = [cell.casefold().replace(" ", "_") for cell in cells]
            absent = [name for name in required if name not in header]
            if not absent:
                return delimiter, header, [(line, row) for line, row in rows if any(row)]
            missing = min(missing, absent, key=len)
    raise ValueError(
        f"no column named {', '.join(missing)}; the header needs {', '.join(required)}, "
        "separated by commas, semicolons or tabs"
    )


def _decimal_mark(cells: Sequence[tuple[str, str]], delimiter: str) -> str:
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
