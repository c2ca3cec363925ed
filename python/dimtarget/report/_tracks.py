"""The page's tracks, gathered frame by frame."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from dimtarget._results import Table
from dimtarget.plot._marks import track_numbers
from dimtarget.report._kept import Spaced, Strongest
from dimtarget.report._records import Record

_MAX_PATH_POINTS = 64
_MAX_GAP = 100  # frames without a row, after which a track is over

_Point = tuple[int, float, float]  # frame, row, col


@dataclass
class _Track:
    score: float = -np.inf
    best: Record | None = None
    count: int = 0
    last: _Point = (0, 0, 0)
    path: Spaced[_Point] = field(default_factory=lambda: Spaced(_MAX_PATH_POINTS))
    verdict: Record = field(default_factory=dict)

    def extend(self, frame: int, row: np.void) -> None:
        self.last = frame, round(float(row["row"]), 2), round(float(row["col"]), 2)
        if self.path.takes(self.count):
            self.path.add(self.last)
        self.count += 1
        self.verdict = verdict_of(row)

    def record(self) -> Record:
        path = [point for point in self.path.items if point is not self.last]
        return {"best": self.best, "count": self.count, "path": [*path, self.last], **self.verdict}


class Tracks:
    """All live tracks, and the strongest of those that are over."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._live: dict[int, _Track] = {}
        self._over: Strongest[Record] = Strongest(limit)
        self._source, self._frame = "", -1
        self.total = 0

    def add(self, source: str, frame: int, found: Table, record_of: Callable[[int], Record]) -> None:
        """Take a frame's rows, strongest first."""
        is_new_clip = source != self._source or frame <= self._frame
        self._source, self._frame = source, frame
        for number, track in list(self._live.items()):
            if is_new_clip or frame - track.last[0] > _MAX_GAP:
                del self._live[number]
                if track.best:
                    self._over.add(track.score, track.record())
        numbers = track_numbers(found)
        for rank, index in enumerate(np.flatnonzero(numbers >= 0).tolist()):
            number, row = int(numbers[index]), found[index]
            if number not in self._live:
                self._live[number] = _Track()
                self.total += 1
            track = self._live[number]
            if row["score"] > track.score:
                track.score = float(row["score"])
                can_be_listed = rank < self._limit and self._over.takes(track.score)
                track.best = record_of(index) if can_be_listed else None  # chips take most of the time
            track.extend(frame, row)

    def records(self) -> list[Record]:
        """Strongest first."""
        tracks = [*self._over.items(), *(track.record() for track in self._live.values() if track.best)]
        return heapq.nlargest(self._limit, tracks, key=lambda track: track["best"]["score"])


def verdict_of(row: np.void) -> Record:
    """The class and its probability, where a row has them."""
    names = row.dtype.names or ()
    verdict: Record = {"class": str(row["class"])} if "class" in names else {}
    if "probability" in names and np.isfinite(row["probability"]):
        verdict["probability"] = float(row["probability"])
    return verdict
