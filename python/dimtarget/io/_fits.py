"""FITS images and cubes, through astropy."""

import gzip
import math
import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dimtarget.io._arrays import ArrayAxes
from dimtarget.io._coordinates import Coordinates
from dimtarget.io._fits_roles import NOISE_ROLES, Role, as_variance, role_of, role_of_file
from dimtarget.io._frame import Frame, Window, check_size, check_stored, make_frame
from dimtarget.io._no_data import without_missing
from dimtarget.io._notes import note, some_of
from dimtarget.io._paths import StrPath
from dimtarget.io._source import IndexedSource, SourceOptions, needs_extra, reading

with needs_extra("fits"):
    from astropy.io import fits
    from astropy.utils.exceptions import AstropyWarning

_WARNING_FILTERS = threading.RLock()  # all threads share them
_BLOCK = 2880  # bytes; some programs do not fill the last one
_BAND_TYPE = re.compile(r"WAV|AWAV|FREQ|ENER|VRAD|VOPT|ZOPT|VELO|FELO|BETA|LAMBDA|STOKES|RGB|BAND")
_BAND_UNIT = re.compile(r"[num]?m|micron|angstrom|[kmg]?hz|k?ev|k?m/s", re.IGNORECASE)
_TIME_TYPE = re.compile(r"TIME|UTC|UT1|TAI|TT|TDB|TCG|TCB|GPS|MJD|JD")


@contextmanager
def _quietly() -> Iterator[None]:
    """Real headers break the standard in harmless ways, and astropy warns of each."""
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore", category=AstropyWarning):
        yield


class _File:
    """The images of an open file, by the number of their extension."""

    def __init__(self, path: Path, hdus: Any, length: int) -> None:
        self.path, self.hdus, self.length = path, hdus, length
        for card in (card for hdu in hdus for card in hdu.header.cards):
            card.verify("silentfix+ignore")  # or one such as an unquoted name could not be looked up
        self.images = {n: x for n, x in enumerate(hdus) if x.is_image and len(x.shape) >= 2 and all(x.shape)}
        if not self.images:
            raise ValueError("the file holds no image")

    def named(self, extension: object) -> list[int]:
        name = extension.upper() if isinstance(extension, str) else None
        return [n for n, hdu in self.images.items() if n == extension or hdu.name.upper() == name]

    def require(self, extension: object) -> list[int]:
        if not (numbers := self.named(extension)):
            raise ValueError(
                f"no image in extension {extension!r}; the images are {self.listed(*self.images)}"
            )
        return numbers

    def with_role(self, *roles: Role | None) -> list[int]:
        return [n for n, hdu in self.images.items() if role_of(hdu) in roles]

    def listed(self, *numbers: int) -> str:
        return some_of([f"{n} ({self.images[n].name})" for n in numbers])


class _Image:
    def __init__(self, file: _File, number: int, options: SourceOptions) -> None:
        self.hdu = hdu = file.images[number]
        check_stored(_least_bytes(hdu), file.length)
        self.axes = ArrayAxes(file.path, hdu.shape, _with_declared_axes(hdu, options))

    def read(self, index: int, window: Window | None) -> Frame:
        frame = make_frame(self.axes.samples(self.hdu.section, index, window))
        blank, header = self.hdu.header.get("BLANK"), self.hdu.header
        if frame.pixels.dtype.kind == "f" or not isinstance(blank, int):  # in floats, astropy has put NaN
            return frame
        return without_missing(frame, frame.pixels == blank + header.get("BZERO", 0))


class FitsSource(IndexedSource):
    """The frames of one image, or several pictures, such as the chips of a camera, as a frame each."""

    def _open(self) -> None:
        with _quietly():
            self._file = file = self._open_file(self.path)
            variance = self._options.get("variance")
            numbers = self._choose_images(variance)
            self._images = [_Image(file, number, self._options) for number in numbers]
            if len(numbers) > 1 and any(image.axes.count > 1 for image in self._images):
                raise ValueError(
                    f"choose one of the images {file.listed(*numbers)} by extension (--extension)"
                )
            axes = self._images[0].axes
            self.count, self.shape, self.planes = len(numbers) * axes.count, axes.shape, axes.planes
            self.is_clip, self._headers = axes.count > 1, len(numbers)
            self._noise = [] if variance is None else self._open_noise(variance, numbers)

    def _open_file(self, path: Path) -> _File:
        stream = self._resources.enter_context(path.open("rb"))
        length = path.stat().st_size
        if stream.peek(2).startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:  # astropy stops before the checksum at the end
                length = unpacked.seek(0, os.SEEK_END)
        return _File(path, self._resources.enter_context(fits.open(stream, memmap=False)), length)

    def _choose_images(self, variance: object) -> list[int]:
        file = self._file
        if (extension := self._options.get("extension")) is not None:
            return file.require(extension)
        unknown = [n for n in file.with_role(None) if n not in file.named(variance)]
        science = file.with_role(Role.SCIENCE)
        chosen = science or unknown or [min(file.images)]
        if left_out := (unknown if science else [] if unknown else list(file.images)[1:]):
            note(self.path, f"left out the images {file.listed(*left_out)}; see extension (--extension)")
        if set(masks := file.named("MASK")) - set(chosen):  # some mark bad pixels, some good ones, some stars
            note(
                self.path,
                f"the mask {file.listed(*masks)} is not applied, as FITS does not say what it marks",
            )
        last = file.hdus[-1].fileinfo()
        if not -_BLOCK < file.length - last["datLoc"] - last["datSpan"] <= 0:
            note(self.path, f"cut short or damaged after extension {len(file.hdus) - 1}; more may be lost")
        return chosen

    def _open_noise(self, name: int | StrPath, science: list[int]) -> list[tuple[_Image, Role | None]]:
        file, file_role = self._file, None
        if isinstance(name, int) or file.named(name):
            numbers = file.require(name)
        elif Path(name).is_file():
            self.files.append(Path(name))
            with reading(Path(name)):
                file = self._open_file(Path(name))
            file_role = role_of_file(file.path, file.hdus[0].header)
            numbers = file.with_role(*NOISE_ROLES) or list(file.images)
        else:
            raise ValueError(f"the variance map {os.fspath(name)!r} is neither an extension nor a file")
        chips = self._file.with_role(Role.SCIENCE) or self._file.with_role(None)
        if len(numbers) != len(science) and len(numbers) == len(chips) and set(science) <= set(chips):
            numbers = [numbers[chips.index(number)] for number in science]
        if len(numbers) != len(science):
            raise ValueError(
                f"the images {self._file.listed(*science)} need a variance map each, "
                f"but there are {file.listed(*numbers)}"
            )
        return [self._noise_map(file, n, file_role, x) for n, x in zip(numbers, self._images, strict=True)]

    def _noise_map(
        self, file: _File, number: int, file_role: Role | None, image: _Image
    ) -> tuple[_Image, Role | None]:
        hdu = file.images[number]
        role = role_of(hdu) if role_of(hdu) not in (None, Role.SCIENCE) else file_role
        name = f"{file.path.name}[{hdu.name}]"
        if role is Role.OTHER or hdu is image.hdu:
            raise ValueError(f"{name} is no map of variance, error or weight")
        if role in (None, Role.SCIENCE):
            note(
                self.path, f"{name} is taken as a variance; name it ERR or WHT if it holds errors or weights"
            )
        elif role is file_role and role is not Role.VARIANCE:
            note(file.path, f"by its name, each pixel is taken as a {role.name.lower()}, not a variance")
        has_bands = image.axes.band_axis is not None and hdu.shape == image.hdu.shape
        bands = image.axes.band_axis if has_bands else None
        noise = _Image(file, number, self._options | SourceOptions(channel_axis=bands, stack=True))
        if noise.axes.shape != image.axes.shape or noise.axes.count not in (1, image.axes.count):
            raise ValueError(f"the variance map has shape {hdu.shape}, but the image {image.hdu.shape}")
        return noise, role

    def _read(self, index: int, window: Window | None) -> Frame:
        number, index = divmod(index, self._images[0].axes.count)
        with _quietly():
            frame = self._images[number].read(index, window)
            if not self._noise:
                return frame
            noise, role = self._noise[number]
            stored = noise.read(index % noise.axes.count, window)
        variance = as_variance(stored.pixels, role)
        if variance.ndim == 3:  # a pixel has one weight for all its bands
            variance = np.ma.masked_invalid(variance).mean(axis=-1).filled(np.nan)
        invalid = ~(np.isfinite(variance) & (variance > 0))
        return replace(frame, variance=variance).masked(
            invalid if stored.mask is None else invalid | stored.mask
        )

    def _read_coordinates(self, index: int) -> Coordinates | None:
        image = self._images[index]
        header = image.hdu.header.copy()
        if header.get("INHERIT") is True:
            header.extend(self._file.hdus[0].header, unique=True)
        if not any(key.startswith("CTYPE") for key in header):
            return None
        from dimtarget.io._fits_sky import on_sky  # slow to import

        axes = [len(image.axes.sizes) - axis for axis in (image.axes.col_axis, image.axes.row_axis)]
        with _quietly():
            return on_sky(header, self._file.hdus, axes)


def _with_declared_axes(hdu: Any, options: SourceOptions) -> SourceOptions:
    """What the header says of a cube's axes, unless the user has said otherwise."""
    sizes = hdu.shape
    if options.get("channel_axis") is not None or options.get("stack") or options.get("volumes"):
        return options
    for axis, size in enumerate(sizes if sum(size > 1 for size in sizes) > 2 else ()):
        number = len(sizes) - axis  # FITS counts backwards
        kind, unit = (str(hdu.header.get(f"{key}{number}", "")).strip() for key in ("CTYPE", "CUNIT"))
        if size > 1 and (_BAND_TYPE.match(kind.upper()) or (number > 2 and _BAND_UNIT.fullmatch(unit))):
            if options.get("channel_axis") is not None:
                raise ValueError("two of its axes hold bands; choose one by channel_axis (--channel-axis)")
            options = options | SourceOptions(channel_axis=axis)
        if size > 1 and _TIME_TYPE.match(kind.upper()):
            if number <= 2:
                raise ValueError(f"time runs along axis {number}; save the cube with time as its last axis")
            options = options | SourceOptions(stack=True)
    return options


def _least_bytes(hdu: Any) -> int:
    """How long a file must be to hold this image."""
    if not isinstance(hdu, fits.CompImageHDU):
        return int(hdu.fileinfo()["datLoc"] + hdu.size)
    tile = [int(size) for size in hdu.tile_shape]
    check_size(math.prod(tile[:-1]), tile[-1])
    tiles = math.prod(math.ceil(size / step) for size, step in zip(hdu.shape, tile, strict=True))
    return 8 * tiles  # the table has a pointer to each
