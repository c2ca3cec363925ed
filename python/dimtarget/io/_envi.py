"""ENVI spectral cubes, through Spectral Python."""

import math
import warnings
from pathlib import Path

import numpy as np

from dimtarget.io._arrays import ArraySource
from dimtarget.io._frame import Frame, Window, check_stored
from dimtarget.io._source import needs_extra

with needs_extra("envi"):
    from spectral.io import envi


class EnviSource(ArraySource):
    def __init__(self, path: Path, header: Path) -> None:
        super().__init__(path, channel_axis=-1)
        self._header = header

    def _open(self) -> None:
        data = None if self.path == self._header else str(self.path.absolute())
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of upper-case keys
                cube = envi.open(str(self._header.absolute()), data)
        except envi.EnviDataFileNotFoundError:
            raise ValueError("no data file lies beside this header; give the data file's path") from None
        if isinstance(cube, envi.SpectralLibrary):
            raise ValueError("this is a spectral library, not an image")
        self._resources.enter_context(cube.fid)
        self.files = [self._header, Path(cube.filename)]
        check_stored(cube.offset + math.prod(cube.shape) * cube.sample_size, self.files[1].stat().st_size)
        self._no_data = float(cube.metadata.get("data ignore value", "nan"))
        self._set_array(cube.open_memmap(interleave="bip"), cube.shape)

    def _read(self, index: int, window: Window | None) -> Frame:
        frame = super()._read(index, window)
        return frame.masked(np.asarray((np.atleast_3d(frame.pixels) == self._no_data).all(axis=-1)))
