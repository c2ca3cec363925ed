"""TIFF, a page or a window of a page at a time."""

import math
import struct
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from dimtarget.io._frame import Frame, Window, check_size, check_stored, fit_window, make_frame
from dimtarget.io._source import IndexedSource


class TiffSource(IndexedSource):
    @property
    def count(self) -> int:
        return len(self._pages) // self._pages_per_frame

    def _open(self) -> None:
        self._tiff = self._resources.enter_context(tifffile.TiffFile(self.path))
        self._pages: list[int] = []
        self._damage: str | None = None
        self._list_pages()
        if not self._pages:
            raise ValueError(self._damage or "the file holds no page")
        first = self._page(0)
        self.shape = first.imagelength, first.imagewidth
        _check_layout(first)
        imagej = self._tiff.imagej_metadata or {}
        self._pages_per_frame: int = imagej.get("channels", 1) if first.samplesperpixel == 1 else 1
        if imagej.get("frames", 1) > 1 and imagej.get("slices", 1) > 1:
            self.planes = imagej["slices"]
        if imagej.get("images", 0) > len(self._pages) * first.samplesperpixel:
            self._damage = (
                f"only {len(self._pages)} of the {imagej['images']} images in this ImageJ stack are pages"
            )

    def _list_pages(self) -> None:
        """tifffile only logs a broken chain of pages, which would pass for a shorter stack."""
        tiff = self._tiff
        try:
            for number, entry in enumerate(tiff.pages):
                page = entry.aspage()
                if not (page.is_reduced or page.is_mask):  # thumbnails and overviews are not frames
                    self._pages.append(number)
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            (broken,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
        except (tifffile.TiffFileError, struct.error):
            broken = True
        if broken:
            self._damage = f"the file is cut short or damaged after {len(self._pages)} pages"

    def _page(self, number: int) -> tifffile.TiffPage:
        return self._tiff.pages[self._pages[number]].aspage()

    def _frames(self, start: int, stop: int | None, window: Window | None) -> Iterator[Frame]:
        yield from super()._frames(start, stop, window)
        if self._damage and (stop is None or stop >= self.count):
            raise ValueError(self._damage)

    def _read(self, index: int, window: Window | None) -> Frame:
        pages = [self._page(index * self._pages_per_frame + k) for k in range(self._pages_per_frame)]
        page = pages[0]
        window = fit_window(window, page.imagelength, page.imagewidth, page.samplesperpixel * len(pages))
        samples = np.dstack([_read_window(each, window) for each in pages])

        # ImageJ's palette is only a display setting: its indices are the measurement.
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None and not self._tiff.is_imagej:
            samples = np.dstack([np.take(page.colormap.T, samples[..., 0], axis=0), samples[..., 1:]])
        elif page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind in "bu":
            samples[..., 0] ^= samples.dtype.type(2**page.bitspersample - 1)

        alphas = [
            place - len(page.extrasamples)
            for place, kind in enumerate(page.extrasamples)
            if kind != EXTRASAMPLE.UNSPECIFIED
        ]
        return make_frame(samples, alpha=alphas[0] if alphas else None)


def _segment_shape(page: tifffile.TiffPage) -> tuple[int, int]:
    return (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, page.imagewidth)


def _check_layout(page: tifffile.TiffPage) -> None:
    """A mosaic may be of any size, so its header is checked against what the file holds."""
    if page.imagedepth > 1:
        raise ValueError("the page is a volume; save it with one slice a page")
    if page.is_final:
        check_stored(page.dataoffsets[0] + page.nbytes, page.parent.filehandle.size)
        return
    check_size(*_segment_shape(page), page.shaped[-1])
    if len(page.dataoffsets) < math.prod(page.chunked):
        raise ValueError(
            f"the header declares {page.imagewidth} x {page.imagelength} pixels that are not stored"
        )


def _read_window(page: tifffile.TiffPage, window: Window) -> NDArray[Any]:
    """(row, col, channel), whether the channels are stored apart or interleaved."""
    _check_layout(page)
    rows, cols = window
    if (rows.stop - rows.start, cols.stop - cols.start) == (page.imagelength, page.imagewidth):
        planes = page.asarray(squeeze=False)[:, 0]
    elif page.is_final:
        dtype = np.dtype(page.dtype).newbyteorder(page.parent.byteorder)
        stored = page.parent.filehandle.memmap_array(dtype, page.shaped, page.dataoffsets[0])
        planes = stored[:, 0, rows, cols]
    else:
        planes = _decode_segments(page, rows, cols)
    return np.moveaxis(planes, 0, -1).reshape(*planes.shape[1:3], -1)


def _decode_segments(page: tifffile.TiffPage, rows: slice, cols: slice) -> NDArray[Any]:
    """Decode only the tiles or strips that the window touches."""
    planes, _, height, width, channels = page.shaped
    tall, wide = _segment_shape(page)
    grid = planes, math.ceil(height / tall), math.ceil(width / wide)
    down = range(rows.start // tall, math.ceil(rows.stop / tall))
    across = range(cols.start // wide, math.ceil(cols.stop / wide))
    out = np.zeros((planes, rows.stop - rows.start, cols.stop - cols.start, channels), page.dtype)
    file = page.parent.filehandle
    for plane, i, j in product(range(planes), down, across):
        number = int(np.ravel_multi_index((plane, i, j), grid))
        file.seek(page.dataoffsets[number])
        data = file.read(page.databytecounts[number]) or None  # a sparse file leaves out blank tiles
        segment, _, _ = page.decode(data, number, jpegtables=page.jpegtables)
        top, left = i * tall - rows.start, j * wide - cols.start
        target = out[plane, max(top, 0) : top + tall, max(left, 0) : left + wide]
        if segment is None:
            target[...] = page.nodata
        else:
            target[...] = segment[0, max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
    return out
