"""YOLO labels: a line for each box, as class, centre x, centre y, width and height in shares of the image."""

from pathlib import Path

from dimtarget.io._csv import Record, read_text

CLASS_LIST = "classes.txt"
_FIELDS = ("class", "x", "y", "width", "height")

Box = tuple[float, float, float, float]


def read_class_names(folder: Path) -> list[str]:
    path = folder / CLASS_LIST
    return [name.strip() for name in read_text(path).strip().splitlines()] if path.is_file() else []


def read_yolo(path: Path, shape: tuple[int, int], names: list[str]) -> list[tuple[Box, str]]:
    """Each box as (row, col, height, width) in an image of `shape`, with its class."""
    boxes = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        where, cells = f"{path}, line {number}", line.replace(",", ".").split()
        if not cells:
            continue
        if len(cells) not in (5, 6):  # the sixth is a confidence or a track
            raise ValueError(f"{where}: a YOLO box is five numbers between spaces: {' '.join(_FIELDS)}")
        record = Record(where, dict(zip(_FIELDS, cells, strict=False)))
        label = record.whole_number("class", 0)
        x, y, width, height = map(record.require, _FIELDS[1:])
        if min(x, y) < 0 or min(width, height) <= 0 or max(x, y, width, height) > 1:
            raise ValueError(f"{where}: YOLO positions and sizes are shares of the image, from 0 to 1")
        if names and label >= len(names):
            raise ValueError(f"{where}: class {label} is not among the {len(names)} in {CLASS_LIST}")
        rows, cols = shape
        box = y * rows - 0.5, x * cols - 0.5, height * rows, width * cols  # YOLO's origin is a pixel's corner
        boxes.append((box, names[label] if names else str(label)))
    return boxes
