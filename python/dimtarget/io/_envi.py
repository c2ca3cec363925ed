"""ENVI spectral cubes."""

import math
import re
from pathlib import Path

import numpy as np

from dimtarget.io._arrays import ArrayAxes
from dimtarget.io._coordinates import Coordinates, on_map
from dimtarget.io._csv import read_text
from dimtarget.io._frame import Frame, Window, check_stored, check_type, make_frame
from dimtarget.io._no_data import holds_value, without_missing
from dimtarget.io._paths import envi_header
from dimtarget.io._source import IndexedSource, needs_extra

with needs_extra("envi"):
    from spectral.io import envi

# Spectral Python's own parser minds letter case and encoding, and reads "Bil" as bsq.
_ENTRY = re.compile(r"^([^=;\n]+)=[^\S\n]*(?:\{([^}]*)\}|([^;\n]*))", re.MULTILINE)
_AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}  # the stored order of (row, col, band)


class EnviSource(IndexedSource):
    count = 1

    def _open(self) -> None:
        header_path = envi_header(self.path) or self.path
        self._header = header = _read_header(header_path)
        data = self._data_file() if self.path == header_path else self.path
        self.files = [header_path, data]
        layout, order = envi.gen_params(header), _AXES[header["interleave"]]
        dtype, sizes = np.dtype(layout.dtype), (layout.nrows, layout.ncols, layout.nbands)
        check_type(dtype)
        check_stored(layout.offset + math.prod(sizes) * dtype.itemsize, data.stat().st_size)
        stored = tuple(sizes[axis] for axis in order)
        self._axes = ArrayAxes(self.path, stored, {"channel_axis": order.index(2)})
        self._array = np.memmap(data, dtype, "r", layout.offset, stored)
        self._resources.callback(delattr, self, "_array")  # a mapping holds its file open
        self.shape = self._axes.shape
        self._no_data = _numbers(header, "data ignore value")
        if len(self._no_data) > 1:
            raise ValueError("data ignore value must be one number, with a decimal point")
        self._bad_bands = np.equal(_numbers(header, "bbl") or [1] * layout.nbands, 0)
        if len(self._bad_bands) != layout.nbands or self._bad_bands.all():
            raise ValueError(f"bbl needs a 0 or a 1 for each of the {layout.nbands} bands, and one good band")

    def _data_file(self) -> Path:
        suffixes = [f".{name}" for name in (*envi.KNOWN_EXTS, self._header["interleave"])]
        for suffix in ("", *suffixes, *map(str.upper, suffixes)):
            if (data := self.path.with_name(self.path.stem + suffix)) != self.path and data.is_file():
                return data
        raise ValueError("no data file lies beside this header; give the data file's path")

    def _read(self, index: int, window: Window | None) -> Frame:
        samples = self._axes.samples(self._array, index, window)
        missing = holds_value(samples, self._no_data[0]) if self._no_data else np.zeros(samples.shape, bool)
        return without_missing(make_frame(samples), missing, self._bad_bands)

    def _read_coordinates(self, index: int) -> Coordinates | None:
        if "map info" not in self._header:
            return None
        fields = self._header["map info"].split(",")
        col, row, x, y, width, height = map(float, fields[1:7])
        turn = re.search(r"rotation\s*=([^,]+)", self._header["map info"])
        angle = math.radians(float(turn[1])) if turn else 0  # anticlockwise
        cos, sin = math.cos(angle), math.sin(angle)
        steps = [[width * cos, height * sin], [width * sin, -height * cos]]
        if turn and abs(float(turn[1])) == 180:  # how GDAL writes and reads a map with south at the top
            steps = [[width, 0], [0, height]]
        return on_map(steps, (col - 1.5, row - 1.5), (x, y))  # ENVI's (1, 1) is the first pixel's corner


def _read_header(path: Path) -> dict[str, str]:
    entries = _ENTRY.findall(read_text(path, has_names=False).casefold())
    if not entries:
        raise ValueError(f"{path.name} is no ENVI header; other programs use that suffix too")
    header = {" ".join(key.split()): (listed or plain).strip() for key, listed, plain in entries}
    envi.check_compatibility(header)
    if "spectral library" in header.get("file type", ""):
        raise ValueError("this is a spectral library, not an image")
    if header.get("file compression", "0") != "0":
        raise ValueError("the data file is compressed; unpack it with gunzip and delete 'file compression'")
    for key, known in (("interleave", _AXES), ("data type", envi.envi_to_dtype), ("byte order", ("0", "1"))):
        if header[key] not in known:
            raise ValueError(f"{key} is {header[key]!r}, not one of {', '.join(known)}")
    return header


def _numbers(header: dict[str, str], key: str) -> list[float]:
    try:
        return [float(number) for number in header.get(key, "").replace(",", " ").split()]
    except ValueError:
        raise ValueError(f"{key} must hold numbers, not {header[key]!r}") from None
