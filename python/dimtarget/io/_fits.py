"""FITS images and cubes, through astropy."""

import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dimtarget.io._arrays import ArraySource
from dimtarget.io._columns import add_columns
from dimtarget.io._frame import Frame, Window, check_size, check_stored
from dimtarget.io._paths import StrPath
from dimtarget.io._source import needs_extra, reading

with needs_extra("fits"):
    from astropy.io import fits
    from astropy.utils.exceptions import AstropyWarning

_WARNING_FILTERS = threading.RLock()  # all threads share them


@contextmanager
def _quietly() -> Iterator[None]:
    """Real headers break the standard in harmless ways, and astropy warns of each."""
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore", category=AstropyWarning):
        yield


class FitsSource(ArraySource):
    def __init__(
        self,
        path: Path,
        *,
        channel_axis: int | None = None,
        extension: int | str | None = None,
        variance: int | StrPath | None = None,
        volumes: bool = False,
    ) -> None:
        super().__init__(path, channel_axis=channel_axis, volumes=volumes)
        self._extension = extension
        self._variance_name = variance
        self._variance: FitsSource | None = None

    @cached_property
    def has_sky(self) -> bool:
        with reading(self.path), _quietly():
            return bool(self._wcs.has_celestial)

    def add_sky(self, found: NDArray[np.void]) -> NDArray[np.void]:
        if not self.has_sky:
            return found
        with reading(self.path), _quietly():
            sky = self._wcs.pixel_to_world(found["col"].astype(float), found["row"].astype(float)).icrs
        return add_columns(found, {"ra": sky.ra.deg, "dec": sky.dec.deg})

    @cached_property
    def _wcs(self) -> Any:
        from astropy.wcs import WCS  # slow to import

        axes = [len(self._sizes) - axis for axis in (self._col_axis, self._row_axis)]  # FITS counts backwards
        return WCS(self._hdu.header, self._hdus, naxis=axes)

    def _open(self) -> None:
        with _quietly():
            file = self._resources.enter_context(self.path.open("rb"))
            gzipped = file.peek(2).startswith(b"\x1f\x8b")
            self._hdus = self._resources.enter_context(fits.open(file, memmap=False))
            self._hdu = hdu = self._choose_hdu()
            self._set_array(hdu.section, hdu.shape)
            if gzipped:  # its true length is unknown until it is unpacked
                check_size(*self.shape)
            else:
                check_stored(_least_bytes(hdu), self.path.stat().st_size)
            if self._variance_name is not None:
                self._open_variance(self._variance_name)

    def _choose_hdu(self) -> Any:
        for number, hdu in enumerate(self._hdus):
            if _is_image(hdu) and (self._extension in (None, number) or _is_named(hdu, self._extension)):
                return hdu
        images = ", ".join(f"{n} ({hdu.name})" for n, hdu in enumerate(self._hdus) if _is_image(hdu))
        if not images:
            raise ValueError("the file holds no image")
        raise ValueError(f"no image in extension {self._extension!r}; the images are {images}")

    def _open_variance(self, name: int | StrPath) -> None:
        if isinstance(name, int) or any(_is_named(hdu, name) for hdu in self._hdus):
            path, extension = self.path, name if isinstance(name, int) else str(name)
        elif Path(name).is_file():
            path, extension = Path(name), None
            self.files.append(path)
        else:
            raise ValueError(f"the variance map {os.fspath(name)!r} is neither an extension nor a file")
        variance = self._resources.enter_context(FitsSource(path, extension=extension, volumes=self._volumes))
        with reading(path):
            variance._open()
        if variance.shape != self.shape or variance.count not in (1, self.count):
            raise ValueError(f"the variance map has shape {variance._sizes}, but the image {self._sizes}")
        self._variance = variance

    def _read(self, index: int, window: Window | None) -> Frame:
        with _quietly():
            frame = super()._read(index, window)
            header = self._hdu.header
            if frame.pixels.dtype.kind != "f" and "BLANK" in header:  # in floats, astropy has put NaN
                blank = np.atleast_3d(frame.pixels) == header["BLANK"] + header.get("BZERO", 0)
                frame = frame.masked(np.asarray(blank.any(axis=-1)))
        if self._variance is None:
            return frame
        variance = self._variance.read(index % self._variance.count, window=window).pixels
        return replace(frame, variance=variance).masked(~(np.isfinite(variance) & (variance > 0)))


def _least_bytes(hdu: Any) -> int:
    """How long a file must be to hold this image."""
    if not isinstance(hdu, fits.CompImageHDU):
        return int(hdu.fileinfo()["datLoc"] + hdu.size)
    tile = [int(size) for size in hdu.tile_shape]
    check_size(math.prod(tile[:-1]), tile[-1])
    tiles = math.prod(math.ceil(size / step) for size, step in zip(hdu.shape, tile, strict=True))
    return 8 * tiles  # the table has a pointer to each


def _is_image(hdu: Any) -> bool:
    return bool(hdu.is_image and len(hdu.shape) >= 2 and all(hdu.shape))


def _is_named(hdu: Any, name: object) -> bool:
    return isinstance(name, str) and hdu.name.upper() == name.upper()
