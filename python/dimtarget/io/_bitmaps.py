"""PNG, JPEG and BMP.

Pillow's format classes are used directly because `Image.open` applies a size limit of its own.
"""

from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin

from dimtarget.io._still import Still, check_size, make_still


def decode_png(file: BinaryIO) -> Iterator[Still]:
    header = PngImagePlugin.PngImageFile(file)
    check_size(header.height, header.width)
    header.verify()  # names a truncated or damaged file more clearly than the decoder does
    file.seek(0)
    samples = np.atleast_3d(imagecodecs.png_decode(file.read()))  # Pillow cuts 16-bit colour to 8 bits
    yield make_still(samples, alpha=-1 if samples.shape[-1] in (2, 4) else None)


def decode_jpeg(file: BinaryIO) -> Iterator[Still]:
    yield _decode(JpegImagePlugin.JpegImageFile(file))


def decode_bmp(file: BinaryIO) -> Iterator[Still]:
    yield _decode(BmpImagePlugin.BmpImageFile(file))


def _decode(image: Image.Image) -> Still:
    check_size(image.height, image.width)
    if image.mode not in ("L", "RGB", "RGBA"):
        image = image.convert("RGB")
    return make_still(np.array(image), alpha=-1 if image.mode == "RGBA" else None)
