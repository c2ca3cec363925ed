"""Noticing that a run looks for targets of the wrong sign."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Literal

from dimtarget import io
from dimtarget._array_search import search_array
from dimtarget._arrays import band_mean
from dimtarget._results import Flag, Table
from dimtarget.batch._job import Job
from dimtarget.batch._search import FrameResult, SearchError, blaming
from dimtarget.io._frame import crop

_SPACING = 3  # frames 0, 3, 9, 27 and so on are sampled, so that a long run pays next to nothing
_MAX_SIDE = 2048
_MAX_BANDS = 4  # the mean of a cube's bands says little about its targets
_CLEAR_PFA = 3e-7
_MAX_CHANCE = 0.003  # that noise alone makes the check speak
_DOUBTFUL = Flag.EDGE | Flag.MASKED | Flag.SPIKE


class PolarityCheck:
    """Searches a few of a job's frames with the other polarity. Call `add` with each frame's result.

    It does nothing for "both", volumes or cubes, or with `template`, `spectrum` or `moving_only`.
    """

    def __init__(self, job: Job) -> None:
        options = job._search.options
        self._job, self._own = job, options.get("polarity", "bright")
        self._other: Literal["bright", "dark"] = "dark" if self._own == "bright" else "bright"
        is_special = "template" in options or "spectrum" in options or options.get("moving_only")
        self._next = math.inf if self._own == "both" or is_special else 0
        self._frames = 0
        self._chances: list[float] = []

    def add(self, path: Path, result: FrameResult) -> None:
        """It suits `watch=` of `write_outputs`."""
        if self._frames == self._next:
            self._next = _SPACING * max(self._next, 1)
            if result.summary.valid_pixels and "plane" not in (result.found.dtype.names or ()):
                with suppress(SearchError), blaming(path):  # advice is no reason to fail a run
                    self._chances.append(self._chance(path, result))
        self._frames += 1

    @property
    def better(self) -> Literal["bright", "dark"] | None:
        """The other polarity, if most samples hold a clear target of that sign and none of the job's own."""
        if not self._chances:
            return None
        most = len(self._chances) // 2 + 1
        chance = math.comb(len(self._chances), most) * sorted(self._chances)[most - 1] ** most
        return self._other if chance <= _MAX_CHANCE else None

    def _chance(self, path: Path, result: FrameResult) -> float:
        """That noise gives the frame's best row of the other sign; 1 unless that sign alone is clear."""
        if not result.is_clip and (result.found["score"] >= -math.log10(_CLEAR_PFA)).any():
            return 1
        frame = (
            crop(result.frame, _middle(result.frame.pixels.shape))
            if result.frame
            else self._read(path, result)
        )
        if frame.channel_axis and frame.pixels.shape[-1] > _MAX_BANDS:
            return 1
        grey = band_mean(frame.pixels) if frame.channel_axis else frame.pixels

        def clear(polarity: Literal["bright", "dark"]) -> Table:
            return search_array(
                grey,
                mask=frame.mask,
                variance=frame.variance,
                polarity=polarity,
                pfa=_CLEAR_PFA,
                threads=self._job._search.threads.value,
            )[0]

        others = clear(self._other)
        others = others[others["flags"] & int(_DOUBTFUL) == 0]
        if not len(others) or len(clear(self._own)):
            return 1
        return min(grey.size * 10 ** -float(others["score"].max()), 1)

    def _read(self, path: Path, result: FrameResult) -> io.Frame:
        """Results from workers or a journal come without pixels."""
        reading = self._job._search.reading
        with reading.open(path) as source:
            ((_, frame),) = reading.frames_of(source, result.number, result.number + 1, _middle(source.shape))
        return frame


def _middle(shape: tuple[int, ...]) -> io.Window:
    top, left = (max(length - _MAX_SIDE, 0) // 2 for length in shape[:2])
    return slice(top, top + _MAX_SIDE), slice(left, left + _MAX_SIDE)
