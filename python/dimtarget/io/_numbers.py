"""Numbers as people write them: 1200.5, 1,200.5, 1.200,5, 1 200,5 or 1'200.5."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

_LOCALES = {".": ("en_US", "en_IN", "de_CH"), ",": ("de_DE", "fr_FR")}  # one for each way to group digits


def parse_number(text: str, mark: str) -> float | None:
    """None if `text` is no number with this decimal mark."""
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if "_" in text:  # Python would skip it
        return None
    other = "," if mark == "." else "."
    if other not in text:
        with suppress(ValueError):
            return float(text.replace(mark, "."))
    from babel.numbers import get_group_symbol, parse_decimal  # slow to import, and plain numbers do without

    for locale in _LOCALES[mark]:
        group = get_group_symbol(locale)
        grouped = "".join(group if x.isspace() or x in "'\u2019" else x for x in text)
        if group == other or other not in text:  # Babel would take any point as a decimal one
            with suppress(ValueError, ArithmeticError):
                return float(parse_decimal(grouped, locale, strict=True))
    return None


def decimal_mark(cells: Iterable[tuple[str, str]], delimiter: str) -> str:
    """The decimal mark of these (place, text) cells, from a number that can be read in only one way."""
    doubtful = None
    for where, cell in cells:
        if "." not in cell and "," not in cell:
            continue
        marks = [mark for mark in _LOCALES if parse_number(cell, mark) is not None]
        if len(marks) == 1:
            return marks[0]
        if marks and (delimiter != "," or "," in cell):
            doubtful = doubtful or (where, cell)
    if doubtful:
        where, cell = doubtful
        raise ValueError(f"{where}: {cell} could be a decimal or thousands; save it without digit grouping")
    return "."
