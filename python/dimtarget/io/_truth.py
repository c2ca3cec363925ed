"""Truth: where the targets really are, from a CSV of boxes or from masks."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimtarget._targets import BOX_COLUMNS, targets_from_boxes, targets_from_mask
from dimtarget.io._csv import read_records
from dimtarget.io._paths import (
    IMAGE_SUFFIXES,
    FrameKey,
    StrPath,
    image_name,
    list_images,
    require_distinct_names,
)
from dimtarget.io._stills import marked_pixels, read_stills


def read_truth(path: StrPath) -> dict[FrameKey, NDArray[np.void]]:
    """Read the targets of each frame, in a form that `evaluate` takes.

    `path` is a CSV file with the columns `image,row,col,height,width` and optionally `frame`, or a
    folder of masks named as their images are, or one such mask.
    """
    return _read_masks(path) if holds_masks(path) else _read_boxes(path)


def holds_masks(path: StrPath) -> bool:
    """Masks list every frame; a table of boxes leaves out the frames without targets."""
    return Path(path).is_dir() or Path(path).suffix.lower() in IMAGE_SUFFIXES


def _read_masks(path: StrPath) -> dict[FrameKey, NDArray[np.void]]:
    files = list_images(path)
    require_distinct_names(files)
    return {
        FrameKey(image_name(file), still.frame): targets_from_mask(marked_pixels(still))
        for file in files
        for still in read_stills(file)
    }


def _read_boxes(path: StrPath) -> dict[FrameKey, NDArray[np.void]]:
    records = read_records(path, BOX_COLUMNS, ["frame"])
    require_distinct_names(record.image for record in records)
    frames: dict[FrameKey, list[list[float]]] = {}
    for record in records:
        row, col, height, width = map(record.require, BOX_COLUMNS)
        if min(height, width) <= 0:
            raise ValueError(f"{record.where}: height and width must be positive")
        key = FrameKey(image_name(record.image), record.whole_number("frame", 0))
        frames.setdefault(key, []).append([row, col, height, width])
    return {key: targets_from_boxes(boxes) for key, boxes in frames.items()}
