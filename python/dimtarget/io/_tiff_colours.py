"""What a TIFF page's samples mean: every photometric type as grey or RGB, in which light is high."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from dimtarget.io._frame import Frame, make_frame

_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_UNREAD = (PHOTOMETRIC.ITULAB, PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV)
_XYZ_TO_RGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def as_shown(page: TiffPage, samples: NDArray[Any]) -> Frame:
    """`samples` is (row, col, sample), with all the samples of the page."""
    main, extra = np.split(samples, [max(samples.shape[-1] - len(page.extrasamples), 1)], axis=-1)
    colours = _colours(page, main)
    alphas = [
        place - len(page.extrasamples)
        for place, kind in enumerate(page.extrasamples)
        if kind != EXTRASAMPLE.UNSPECIFIED
    ]
    if colours is not main:
        samples = np.dstack([colours, extra])
    return make_frame(samples, alpha=alphas[0] if alphas and extra.size else None)


def _colours(page: TiffPage, samples: NDArray[Any]) -> NDArray[Any]:
    match page.photometric:
        case PHOTOMETRIC.MINISWHITE:
            return _inverted(page, samples)
        # ImageJ's palette is only a display setting: its indices are the measurement.
        case PHOTOMETRIC.PALETTE if page.colormap is not None and not page.parent.is_imagej:
            return np.take(page.colormap.T, samples[..., 0], axis=0)
        case PHOTOMETRIC.SEPARATED if samples.shape[-1] == 4 and page.tags.valueof("InkSet", 1) == 1:
            left = 1 - samples / _full_scale(page)
            return _like(samples, left[..., :3] * left[..., 3:] * _full_scale(page))
        case PHOTOMETRIC.SEPARATED:
            return _inverted(page, samples)
        case PHOTOMETRIC.YCBCR if samples.shape[-1] == 3 and not _decodes_to_rgb(page):
            return _like(samples, _from_ycbcr(page, samples).clip(0, _full_scale(page)))
        case PHOTOMETRIC.CIELAB | PHOTOMETRIC.ICCLAB if samples.shape[-1] == 3:
            return _like(samples, _from_lab(page, samples) * _full_scale(page))
        case kind if kind in _UNREAD:
            raise ValueError(
                f"the photometric type {PHOTOMETRIC(kind).name} is not supported; save it as RGB"
            )
    return samples


def _full_scale(page: TiffPage) -> float:
    return 1 if np.dtype(page.dtype).kind == "f" else 2**page.bitspersample - 1


def _like(samples: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    return (values if samples.dtype.kind == "f" else values.round()).astype(samples.dtype)


def _inverted(page: TiffPage, samples: NDArray[Any]) -> NDArray[Any]:
    if samples.dtype.kind == "f":
        return -samples  # there is no largest value to subtract them from
    return np.asarray(
        samples ^ samples.dtype.type(_full_scale(page)) if samples.dtype.kind in "bu" else ~samples
    )


def _decodes_to_rgb(page: TiffPage) -> bool:
    return page.compression in _JPEG and page.planarconfig == PLANARCONFIG.CONTIG and not page.extrasamples


def _rationals(page: TiffPage, tag: str, default: list[float]) -> NDArray[Any]:
    stored = page.tags.valueof(tag)
    return np.array(default) if stored is None else np.asarray(np.divide(stored[::2], stored[1::2]))


def _from_ycbcr(page: TiffPage, samples: NDArray[Any]) -> NDArray[Any]:
    """TIFF 6.0, sections 20 and 21."""
    top = _full_scale(page)
    middle = (top + 1) / 2
    red, green, blue = _rationals(page, "YCbCrCoefficients", [0.299, 0.587, 0.114])
    black, white = _rationals(page, "ReferenceBlackWhite", [0, top, middle, top, middle, top]).reshape(3, 2).T
    y, cb, cr = np.moveaxis((samples - black) / (white - black) * [top, middle - 1, middle - 1], -1, 0)
    r, b = y + cr * (2 - 2 * red), y + cb * (2 - 2 * blue)
    return np.dstack([r, (y - red * r - blue * b) / green, b])


def _from_lab(page: TiffPage, samples: NDArray[Any]) -> NDArray[Any]:
    """sRGB from 0 to 1, with the file's white taken as sRGB's."""
    if samples.dtype.kind == "f":
        lightness, chroma = samples[..., 0], samples[..., 1:]
    else:
        steps = _full_scale(page) + 1
        lightness = samples[..., 0] * (100 / _full_scale(page))
        is_signed = page.photometric == PHOTOMETRIC.CIELAB
        chroma = ((samples[..., 1:] / steps + is_signed / 2) % 1 - 0.5) * 256
    y = (lightness + 16) / 116
    roots = np.dstack([y + chroma[..., 0] / 500, y, y - chroma[..., 1] / 200])
    xyz = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * 108 / 841) * [0.9505, 1, 1.089]
    linear = (xyz @ _XYZ_TO_RGB.T).clip(0, 1)
    return np.asarray(np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear))
