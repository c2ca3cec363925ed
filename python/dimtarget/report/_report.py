"""Gathering a run, and filling in the page."""

import functools
import json
import math
from collections.abc import Iterable, Mapping
from importlib import resources
from string import Template
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from dimtarget._core import __version__
from dimtarget._options import core_options
from dimtarget._results import Table
from dimtarget.io import StrPath, atomic_write
from dimtarget.plot._stretch import Picture
from dimtarget.report._kept import Spaced, Strongest
from dimtarget.report._records import Record, detection_record, frame_record
from dimtarget.report._tracks import Tracks, verdict_of

_Classes: TypeAlias = Table | Mapping[str, Table]

# The slider's stops. Rows are counted between them, so counts stay exact when chips are left out.
_STOPS = np.r_[np.arange(120) / 10, np.arange(12, 30, 0.5), np.arange(30, 100, 5), np.arange(100, 1001, 50)]


class Report:
    """A review page, built one frame at a time in bounded memory.

    The page's counts cover every row. It says what the limits left out.

    Parameters
    ----------
    pfa
        The rate that the detector was given; by default, its default. It is the slider's lowest stop.
    title
        The page's heading.
    max_detections
        Chips are kept for this many of the strongest rows.
    max_tracks
        So many of the strongest tracks are listed, each with its best chip.
    max_pictures
        At most so many frames are pictured, evenly spaced.
    """

    def __init__(
        self,
        *,
        pfa: float | None = None,
        title: str = "Detections",
        max_detections: int = 5000,
        max_tracks: int = 1000,
        max_pictures: int = 120,
    ) -> None:
        if min(max_detections, max_tracks, max_pictures) < 1:
            raise ValueError("max_detections, max_tracks and max_pictures must each be at least 1")
        self._title = title
        lowest = -math.log10(cast(Any, core_options({"pfa": pfa})).pfa)
        self._stops = np.r_[lowest, _STOPS[lowest + 1e-6 < _STOPS]]
        self._counts = np.zeros(len(self._stops), np.int64)
        self._frames = self._pixels = 0
        self._detections: Strongest[Record] = Strongest(max_detections)
        self._pictures: Spaced[Record] = Spaced(max_pictures)
        self._tracks = Tracks(max_tracks)

    def add(
        self,
        image: ArrayLike,
        found: Table,
        *,
        name: str = "",
        frame: int | None = None,
        mask: ArrayLike | None = None,
    ) -> None:
        """Add a frame and its rows. Add each clip's frames together and in order.

        Parameters
        ----------
        image, mask
            (row, col) or (row, col, band), and the pixels that the detector ignored.
        found
            Needs `row`, `col` and `score`. With `class` and `probability`, a track shows its last row's.
        name
            The file that the frame came from.
        frame
            Its index there. By default, the number of frames added before.
        """
        picture, found = Picture.of(image, mask), _strongest_first(found)
        frame = self._frames if frame is None else int(frame)
        where = {"name": str(name), "frame": frame, "shape": picture.ignored.shape}

        @functools.cache
        def record_of(index: int) -> Record:
            return detection_record(picture, found[index], where)

        for index, score in enumerate(found["score"].tolist()):
            if not self._detections.takes(score):
                break
            self._detections.add(score, record_of(index))
        self._tracks.add(str(name), frame, found, record_of)
        if self._pictures.takes(self._frames):
            self._pictures.add(frame_record(picture, found, where))
        np.add.at(self._counts, np.searchsorted(self._stops[1:], found["score"], "right"), 1)
        self._frames += 1
        self._pixels += picture.ignored.size - int(np.count_nonzero(picture.ignored))

    def html(self, *, classes: _Classes | None = None) -> str:
        """The page so far.

        Parameters
        ----------
        classes
            A table of `track`, `class` and optionally `probability`, such as the `tracks` that
            `groups.classify_tracks` gives. For several clips, a table for each name.
        """
        tracks = self._tracks.records()
        run = {
            "title": str(self._title),
            "version": __version__,
            "frames": self._frames,
            "pixels": self._pixels,
            "stops": self._stops.tolist(),
            "seen": self._counts[::-1].cumsum()[::-1].tolist(),
            "detections": self._detections.items(),
            "pictures": self._pictures.items,
            "pictureStep": self._pictures.step,
            "tracks": tracks if classes is None else _classified(tracks, classes),
            "trackCount": self._tracks.total,
        }
        # Without a "<", no name can end the script element that holds the data.
        data = json.dumps(run, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
        return Template(_asset("page.html")).substitute(
            style=_asset("page.css"), script=_asset("page.js"), data=data
        )

    def write(
        self, path: StrPath, *, classes: _Classes | None = None, inputs: Iterable[StrPath] = ()
    ) -> None:
        """Save the page, whole or not at all, and never over one of `inputs`."""
        with atomic_write(path, inputs=inputs) as stream:
            stream.write(self.html(classes=classes).encode())


def _strongest_first(found: Table) -> Table:
    names = found.dtype.names or ()
    if "plane" in names:
        raise ValueError("the review page shows 2-D frames, not volumes")
    for column in "row", "col", "score":
        if column not in names or not np.isfinite(found[column]).all():
            raise ValueError(f"the table needs a column {column!r} of finite numbers")
    return found[np.argsort(-found["score"], kind="stable")]


def _classified(tracks: list[Record], classes: _Classes) -> list[Record]:
    if not isinstance(classes, Mapping):
        names = {track["best"]["name"] for track in tracks}
        if len(names) > 1:
            raise ValueError("the tracks come from several clips, so classes needs a table for each name")
        classes = dict.fromkeys(names, classes)
    verdicts = {(name, int(row["track"])): verdict_of(row) for name, rows in classes.items() for row in rows}
    return [track | verdicts.get((track["best"]["name"], track["best"]["track"]), {}) for track in tracks]


def _asset(name: str) -> str:
    return (resources.files("dimtarget.report") / name).read_text("utf-8")
