"""The stored samples of a TIFF page, or of a window of it."""

import math
from itertools import product
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, TiffFrame, TiffPage

from dimtarget.io._frame import Window, check_size, check_stored

Page = TiffPage | TiffFrame  # a TiffFrame has only its own offsets, and shares the tags of its `keyframe`


def tags_of(page: Page) -> TiffPage:
    assert page.keyframe is not None
    return page.keyframe


def check_layout(page: Page) -> None:
    """A mosaic may be of any size, so its header is checked against what the file holds."""
    tags = tags_of(page)
    if tags.imagedepth > 1:
        raise ValueError("the page is a volume; save it with one slice a page")
    if tags.is_final:
        check_stored(page.dataoffsets[0] + tags.nbytes, page.parent.filehandle.size)
        return
    check_size(*_segment_shape(tags), tags.shaped[-1])
    if len(page.dataoffsets) < math.prod(tags.chunked):
        raise ValueError(
            f"the header declares {tags.imagewidth} x {tags.imagelength} pixels that are not stored"
        )


def read_window(page: Page, window: Window, following: int = 0) -> NDArray[Any]:
    """(layer, row, col, sample): channels are stored as layers or interleaved as samples.

    `following` picks one of the images that lie behind the page's own, without pages of their own.
    """
    check_layout(page)
    tags, file, (rows, cols) = tags_of(page), page.parent.filehandle, window
    is_whole = (rows.stop - rows.start, cols.stop - cols.start) == (tags.imagelength, tags.imagewidth)
    is_lerc = tags.compression == COMPRESSION.LERC and np.dtype(tags.dtype).kind == "f"
    if is_whole and not following and not is_lerc:
        return np.asarray(page.asarray(squeeze=False)[:, 0])
    if following and not tags.is_final:
        raise ValueError("a compressed stack needs a page for each image; save it uncompressed")
    if not tags.is_final:
        return _decode_segments(page, rows, cols, is_lerc)
    offset = page.dataoffsets[0] + following * tags.nbytes
    check_stored(offset + tags.nbytes, file.size)
    dtype = np.dtype(tags.dtype).newbyteorder(page.parent.byteorder)
    return np.array(file.memmap_array(dtype, tags.shaped, offset)[:, 0, rows, cols], tags.dtype)


def _segment_shape(tags: TiffPage) -> tuple[int, int]:
    return (tags.tilelength, tags.tilewidth) if tags.is_tiled else (tags.rowsperstrip, tags.imagewidth)


def _decode_segments(page: Page, rows: slice, cols: slice, is_lerc: bool) -> NDArray[Any]:
    """Decode only the tiles or strips that the window touches."""
    tags = tags_of(page)
    layers, _, height, width, channels = tags.shaped
    tall, wide = _segment_shape(tags)
    grid = layers, math.ceil(height / tall), math.ceil(width / wide)
    down = range(rows.start // tall, math.ceil(rows.stop / tall))
    across = range(cols.start // wide, math.ceil(cols.stop / wide))
    out = np.zeros((layers, rows.stop - rows.start, cols.stop - cols.start, channels), tags.dtype)
    file = page.parent.filehandle
    for layer, i, j in product(range(layers), down, across):
        number = int(np.ravel_multi_index((layer, i, j), grid))
        file.seek(page.dataoffsets[number])
        data = file.read(page.databytecounts[number]) or None  # a sparse file leaves out blank tiles
        segment, _, _ = tags.decode(data, number, jpegtables=page.jpegtables)
        if is_lerc and data and segment is not None:  # it stores NaN as a mask, which tifffile drops
            _, valid = imagecodecs.lerc_decode(data, masks=True)
            if valid is not None:
                segment = np.where(valid.reshape(*segment.shape[:3], 1), segment, np.nan)
        top, left = i * tall - rows.start, j * wide - cols.start
        target = out[layer, max(top, 0) : top + tall, max(left, 0) : left + wide]
        if segment is None:
            target[...] = tags.nodata
        else:
            target[...] = segment[0, max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
    return out
