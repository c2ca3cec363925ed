"""Detections and frames, as the page's script reads them."""

import base64
import io
import math
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from dimtarget._results import Flag, Table
from dimtarget.plot._marks import ring_radii
from dimtarget.plot._stretch import Picture

Record: TypeAlias = dict[str, Any]

MAX_RINGS = 500
_MAX_PICTURE_SIDE = 1280
_MAX_CHIP_SIDE = 41
_MAX_CHIP_REACH = 100
_MEASURES = ("row", "col", "score", "amplitude", "flux", "size", "position_error", "ra", "dec", "probability")


def detection_record(picture: Picture, row: np.void, where: Record) -> Record:
    """A row's values, and a chip whose own darkest and brightest pixels span the grey scale."""
    names = row.dtype.names or ()
    record = where | {
        name: float(row[name]) for name in _MEASURES if name in names and np.isfinite(row[name])
    }
    if "track" in names and row["track"] >= 0:
        record["track"] = int(row["track"])
    if "class" in names:
        record["class"] = str(row["class"])
    if "flags" in names:
        record["flags"] = [str(flag.name).lower() for flag in Flag if int(row["flags"]) & flag]
    reach = min(max(math.ceil(2.5 * record.get("size", 0)), 10), _MAX_CHIP_REACH)
    patch = picture.around(record["row"], record["col"], reach)
    chip = patch.render(patch.extremes())
    chip.thumbnail((_MAX_CHIP_SIDE, _MAX_CHIP_SIDE))
    return record | {"side": 2 * reach + 1, "chip": _data_url(chip, "png")}


def frame_record(picture: Picture, strongest_first: Table, where: Record) -> Record:
    image = picture.render(picture.limits())
    image.thumbnail((_MAX_PICTURE_SIDE, _MAX_PICTURE_SIDE))
    rows = strongest_first[:MAX_RINGS]
    rings = np.column_stack([rows["row"], rows["col"], ring_radii(rows), rows["score"]])
    return where | {
        "picture": _data_url(image, "jpeg", quality=85),
        "rings": rings.tolist(),
        "unringed": len(strongest_first) - len(rows),
    }


def _data_url(image: Image.Image, kind: str, **options: int) -> str:
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
