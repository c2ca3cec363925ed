"""TIFF, a page at a time."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from dimtarget.io._still import Still, check_size, make_still


def decode_tiff(file: BinaryIO) -> Iterator[Still]:
    with tifffile.TiffFile(file) as tiff:
        frames = 0
        for entry in tiff.pages:
            page = entry.aspage()
            if not (page.is_reduced or page.is_mask):  # thumbnails and overviews are not frames
                yield _decode_page(page, frames, keep_indices=tiff.is_imagej)
                frames += 1
        _require_all_pages(tiff, frames)


def _decode_page(page: tifffile.TiffPage, frame: int, *, keep_indices: bool) -> Still:
    check_size(page.imagelength, page.imagewidth, page.samplesperpixel)
    if page.imagedepth > 1:
        raise ValueError("the page is a volume; save it with one slice a page")
    samples = page.asarray(squeeze=False)[:, 0]  # (separate channels, row, col, interleaved channels)
    samples = np.moveaxis(samples, 0, -1).reshape(page.imagelength, page.imagewidth, -1)

    # ImageJ's palette is only a display setting: its indices are the measurement.
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None and not keep_indices:
        samples = np.dstack([np.take(page.colormap.T, samples[..., 0], axis=0), samples[..., 1:]])
    elif page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind in "bu":
        samples[..., 0] ^= samples.dtype.type(2**page.bitspersample - 1)

    alphas = [
        index - len(page.extrasamples)
        for index, kind in enumerate(page.extrasamples)
        if kind != EXTRASAMPLE.UNSPECIFIED
    ]
    return make_still(samples, alpha=alphas[0] if alphas else None, frame=frame)


def _require_all_pages(tiff: tifffile.TiffFile, frames: int) -> None:
    """tifffile only logs a broken chain of pages, which would pass for a shorter stack."""
    if frames == 0:
        raise ValueError("the file holds no page")
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    (next_page,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
    if next_page:
        raise ValueError(f"the file is cut short or damaged after frame {frames - 1}")
    declared = (tiff.imagej_metadata or {}).get("images", 0)
    if declared > frames * tiff.pages.first.samplesperpixel:
        raise ValueError(f"only {frames} of the {declared} images in this ImageJ stack are TIFF pages")
