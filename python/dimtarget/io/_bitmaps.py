"""PNG, JPEG and the other everyday pictures, still or animated.

Pillow's format classes are used directly because `Image.open` applies a lower size limit than ours.
"""

import re
import struct
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dimtarget.io._frame import Frame, Window, check_size, check_stored, crop, make_frame
from dimtarget.io._notes import note
from dimtarget.io._orientation import EXIF_TAG, Orientation
from dimtarget.io._source import IndexedSource

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "JPEG2000")
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I", "I;16", "F")
_ENDINGS = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82", "PPM": b""}
_GEOJP2 = b"uuid\xb1\x4b\xf8\xbd"
_MP_ENTRIES = 0xB002
_PNG_DEPTH = 24  # the byte that holds it


def bitmap_format(start: bytes) -> str | None:
    """Pillow's name for the format of a file that starts like this."""
    for load_plugins in (Image.preinit, Image.init):  # the second is slow
        load_plugins()
        for name in _FORMATS:
            if name in Image.OPEN and (accepts := Image.OPEN[name][1]) and accepts(start) is True:
                return name
    return None


class BitmapSource(IndexedSource):
    @cached_property
    def frame_rate(self) -> float | None:  # type: ignore[override]
        return (self.count - 1) / self._times[-1] if self._times else None

    def _open(self) -> None:
        self._file = self._resources.enter_context(self.path.open("rb"))
        self._format = bitmap_format(self._file.read(32).ljust(32)) or ""
        self._image = image = self._header()
        check_size(image.height, image.width)
        self._orientation = Orientation()
        with suppress(SyntaxError, ValueError, struct.error):  # viewers ignore damaged Exif data
            # The method of PNG files decodes the pixels, to look for Exif data behind them.
            is_behind = self._format == "PNG" and "exif" not in image.info and b"eXIf" in self._content
            tags = self._header().getexif() if is_behind else Image.Image.getexif(image)
            self._orientation = Orientation.from_exif(tags.get(EXIF_TAG))
        self.shape = self._orientation.shape(image.height, image.width)
        self._numbers = self._frame_numbers()
        self.count = len(self._numbers)
        self.is_clip = (
            self.count > 1 and self._format != "JPEG"
        )  # whose frames are views, as of a stereo pair
        ending = _ENDINGS.get(image.format)
        if ending is not None and self._content.find(ending + self._content[:12], 1) > 0:
            note(self.path, "only the first of its pictures is read; split it, or name Motion JPEG .mjpeg")

    def _header(self) -> Any:
        self._file.seek(0)
        return Image.OPEN[self._format][0](self._file, "")

    def _frame_numbers(self) -> list[int]:
        image = self._image
        numbers = range(int(image.info.get("default_image", False)), getattr(image, "n_frames", 1))
        if image.format != "MPO":
            return list(numbers)
        size, views = image.size, [0]
        for number in numbers[1:]:  # cameras also store previews and gain maps here
            if "Thumbnail" not in image.mpinfo[_MP_ENTRIES][number]["Attribute"]["MPType"]:
                image.seek(number)
                views += [number] * (image.size == size)
        return views

    @cached_property
    def _times(self) -> list[float]:
        """Empty unless every frame is shown for some time."""
        if not self.is_clip:
            return []
        durations = []
        for number in self._numbers[:-1]:
            self._seek(number).load()  # WebP tells the duration only now
            durations.append(self._image.info.get("duration", 0))
        return [time / 1000 for time in accumulate(durations, initial=0)] if all(durations) else []

    def _seek(self, number: int) -> Any:
        if number < self._image.tell():  # an animation is drawn frame upon frame
            self._image = self._header()
        self._image.seek(number)
        return self._image

    def _read(self, index: int, window: Window | None) -> Frame:
        time = self._times[index] if self._times else None
        samples = self._samples(index)
        # A fourth channel of JPEG 2000 is a band, such as infrared, unless the file defines its channels.
        may_have_alpha = self._format != "JPEG2000" or b"cdef" in self._content.partition(b"jp2c")[0][:4096]
        has_alpha = may_have_alpha and samples.shape[2:] in ((2,), (4,))
        frame = make_frame(samples, alpha=-1 if has_alpha else None)
        return crop(self._orientation.show(replace(frame, time=time)), window)

    def _read_coordinates(self, index: int) -> None:
        if self._format == "JPEG2000" and _GEOJP2 in self._content:
            raise ValueError("GeoJP2 is not read; gdal_translate -of COG makes it a GeoTIFF")

    def _samples(self, index: int) -> NDArray[Any]:
        """Pillow cuts colour to 8 bits, so the formats that can hold more are decoded otherwise."""
        if self._format == "PNG":
            if self._numbers == [0]:
                self._header().verify()  # names a truncated or damaged file more clearly than the decoder
                return imagecodecs.png_decode(self._content)
            if self._content[_PNG_DEPTH] == 16:
                return imagecodecs.apng_decode(self._content, index)
        if self._format == "JPEG2000" and self._image.mode != "CMYK":
            return imagecodecs.jpeg2k_decode(self._content)
        if self._format == "PPM" and self._image.mode != "1" and self._header().tile[0][0] != "raw":
            return self._unscaled_netpbm()
        image = self._seek(self._numbers[index])
        if image.mode not in _PLAIN_MODES or (self.is_clip and image.mode in ("L", "LA")):
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        samples = np.array(image)
        return samples.astype(np.uint16) if image.mode == "I" else samples

    @cached_property
    def _content(self) -> bytes:
        return self.path.read_bytes()

    def _unscaled_netpbm(self) -> NDArray[Any]:
        decoder, _, offset, (*_, largest) = self._header().tile[0]
        shape = self._image.height, self._image.width, len(self._image.getbands())
        dtype = np.dtype(">u2" if largest > 255 else "u1")
        if decoder == "ppm_plain":
            return np.array(re.sub(b"#.*", b"", self._content[offset:]).split(), dtype).reshape(shape)
        check_stored(offset + int(np.prod(shape)) * dtype.itemsize, len(self._content))
        return np.ndarray(shape, dtype, self._content, offset).copy()
