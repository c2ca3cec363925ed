"""PNG, JPEG and BMP.

Pillow's format classes are used directly because `Image.open` applies a lower size limit than ours.
"""

from pathlib import Path

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, ImageFile, JpegImagePlugin, PngImagePlugin

from dimtarget.io._frame import Frame, Window, check_size, crop, make_frame
from dimtarget.io._source import IndexedSource

BITMAPS: dict[bytes, type[ImageFile.ImageFile]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}


class BitmapSource(IndexedSource):
    def __init__(self, path: Path, kind: type[ImageFile.ImageFile]) -> None:
        super().__init__(path)
        self._kind = kind

    @property
    def count(self) -> int:
        return 1

    def _open(self) -> None:
        with self.path.open("rb") as file:
            header = self._kind(file)
        self.shape = header.height, header.width
        check_size(*self.shape)

    def _read(self, index: int, window: Window | None) -> Frame:
        with self.path.open("rb") as file:
            image = self._kind(file)
            if image.format == "PNG":
                image.verify()  # names a truncated or damaged file more clearly than the decoder does
                file.seek(0)
                samples = imagecodecs.png_decode(file.read())  # Pillow cuts 16-bit colour to 8 bits
            else:
                samples = np.array(image if image.mode in ("L", "RGB", "RGBA") else image.convert("RGB"))
        has_alpha = samples.shape[2:] in ((2,), (4,))
        return crop(make_frame(samples, alpha=-1 if has_alpha else None), window)
