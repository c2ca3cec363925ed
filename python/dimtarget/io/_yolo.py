"""YOLO labels: a line for each target, with its class and then a box or a polygon in shares of the image."""

import math
from pathlib import Path

import numpy as np

from dimtarget.io._csv import Record, read_text
from dimtarget.io._numbers import parse_number

CLASS_LIST = "classes.txt"
_FIELDS = ("class", "x", "y", "width", "height")
_OVERHANG = 0.25  # of the image; the corners of a turned box may lie outside it
_BOX_OVERHANG = 0.05  # an upright box is clipped to it, or nearly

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
        if len(cells) < len(_FIELDS):
            raise ValueError(f"{where}: a YOLO box is five numbers between spaces: {' '.join(_FIELDS)}")
        record = Record(where, dict(zip(_FIELDS, cells, strict=False)))
        label = record.whole_number("class", 0)
        x, y, width, height = map(record.require, _FIELDS[1:])
        if corners := _polygon(where, cells[1:]):
            low, high = np.reshape(corners, (-1, 2)).min(axis=0), np.reshape(corners, (-1, 2)).max(axis=0)
            low, high = low.clip(0, 1), high.clip(0, 1)
            x, y, width, height = np.r_[(low + high) / 2, high - low].tolist()
        if min(x, y) < 0 or min(width, height) <= 0 or max(x, y, width, height) > 1:
            raise ValueError(f"{where}: YOLO positions and sizes are shares of the image, from 0 to 1")
        if names and label >= len(names):
            raise ValueError(f"{where}: class {label} is not among the {len(names)} in {CLASS_LIST}")
        rows, cols = shape
        box = y * rows - 0.5, x * cols - 0.5, height * rows, width * cols  # YOLO's origin is a pixel's corner
        boxes.append((box, names[label] if names else str(label)))
    return boxes


def _polygon(where: str, cells: list[str]) -> list[float]:
    """The x and y of each corner; none if the line is a box with further columns.

    Either may end in a confidence and a track, and a box may have key points.
    """
    values = [math.nan if (value := parse_number(cell, ".")) is None else value for cell in cells]
    x, y, width, height = values[:4]
    may_be_box = max(abs(x - 0.5) + width / 2, abs(y - 0.5) + height / 2) < 0.5 + _BOX_OVERHANG
    if (
        len(values) % 2 == 0
        and cells[-1].isdecimal()
        and ((len(values) == 6 and may_be_box) or values[-1] > 1)
    ):
        values = values[:-2]  # a confidence and a track
    corners = values[: len(values) // 2 * 2]
    if len(corners) < 6 or not all(-_OVERHANG <= value <= 1 + _OVERHANG for value in corners):
        return []
    if may_be_box and _has_key_points(values):
        return []
    if len(corners) == 6 and _is_small_box(values):
        raise ValueError(f"{where}: this could be a triangle, or a box with further columns; delete those")
    return corners


def _is_small_box(values: list[float]) -> bool:
    """Read as a corner, the size of a small box lies far from it; a polygon's second corner lies near."""
    x, y, width, height = values[:4]
    return math.hypot(width - x, height - y) > math.hypot(width, height) / 2


def _has_key_points(values: list[float]) -> bool:
    """They are (x, y) or (x, y, visibility), lie in the box, and are (0, 0) where they are hidden."""
    (x, y, width, height), rest = values[:4], values[4:]
    if len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2}:
        return True

    def are_inside(step: int) -> bool:
        points = zip(rest[:-1:step], rest[1::step], strict=False)
        return all(a == b == 0 or (abs(a - x) <= width and abs(b - y) <= height) for a, b in points)

    return len(rest) > 3 and _is_small_box(values) and (are_inside(2) or are_inside(3))
