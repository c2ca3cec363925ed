"""Reading image files, whatever their format."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._bitmaps import decode_bmp, decode_jpeg, decode_png
from dimtarget.io._paths import StrPath
from dimtarget.io._still import Still
from dimtarget.io._tiff import decode_tiff

# Content decides, not the suffix: public data sets hold JPEG and BMP files named .png.
_DECODERS: dict[bytes, Callable[[BinaryIO], Iterator[Still]]] = {
    b"\x89P": decode_png,
    b"II": decode_tiff,
    b"MM": decode_tiff,
    b"\xff\xd8": decode_jpeg,
    b"BM": decode_bmp,
}


def read_stills(path: StrPath) -> Iterator[Still]:
    """Yield the pages of a PNG, TIFF, JPEG or BMP file at full depth, decoding one at a time.

    Raises `OSError` if the file cannot be opened, and `ValueError` if it is of another format, damaged,
    or larger than `MAX_PIXELS`. Pages before a damaged one are still given.
    """
    with open(path, "rb") as file:
        decode = _DECODERS.get(file.read(2))
        if decode is None:
            raise ValueError(f"{path}: not a PNG, TIFF, JPEG or BMP image")
        file.seek(0)
        try:
            yield from decode(file)
        except Exception as error:  # each codec has exception types of its own
            raise ValueError(f"{path}: cannot read the image: {error}") from error


def read_still(path: StrPath) -> Still:
    """Read a file that holds one picture; several pages raise `ValueError`."""
    first, *more = islice(read_stills(path), 2)
    if more:
        raise ValueError(f"{path}: has several pages where one picture is expected")
    return first


def read_mask(path: StrPath) -> NDArray[np.bool_]:
    """Read a picture as a mask: True where it is neither black nor fully transparent."""
    return marked_pixels(read_still(path))


def marked_pixels(still: Still) -> NDArray[np.bool_]:
    marked = np.asarray(np.atleast_3d(still.pixels).any(axis=-1))
    return marked if still.mask is None else marked & ~still.mask
