"""Alarms: one event when a track is confirmed, and one when it ends."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias

import numpy as np

from dimtarget import io
from dimtarget._confirmation import is_confirmed
from dimtarget.batch._search import FrameResult
from dimtarget.io._table_writer import json_line

FORMAT_VERSION = 1
_OF_ROW = ("plane", "row", "col", "ra", "dec", "map_x", "map_y", "track_score")
_OF_TRACK = ("plane_velocity", "row_velocity", "col_velocity", "class", "probability")

Event: TypeAlias = dict[str, Any]
Reason: TypeAlias = Literal["lost", "end", "interrupted", "failed"]


class Alarms:
    """Turns the results of one clip into events.

    It follows the results and not a `Detector`, since a clip that is cut has one detector for each piece.
    """

    def __init__(self, source: Path, tell: Callable[[Sequence[Event]], None]) -> None:
        self._source, self._tell = str(source), tell
        self._open: dict[int, Event] = {}  # each track as it was last seen
        self._now: Event = {}

    def add(self, result: FrameResult) -> None:
        if result.tracks is None:
            return
        self._now = {"frame": result.number, "time": result.time}
        live = {int(track["track"]): track for track in result.tracks}
        events = [self._ended(track, "lost") for track in sorted(self._open.keys() - live.keys())]
        for row in result.found[is_confirmed(result.found)]:
            if (track := int(row["track"])) in live:
                is_new = track not in self._open
                self._open[track] = (
                    {"last_frame": result.number, "last_time": result.time}
                    | _values(row, _OF_ROW)
                    | _values(live[track], _OF_TRACK)
                )
                if is_new:
                    events.append(self._event("confirmed", track))
        self._tell(events)

    def close(self, reason: Reason) -> None:
        """End the tracks that are still open."""
        if self._open:
            self._tell([self._ended(track, reason) for track in sorted(self._open)])

    def _ended(self, track: int, reason: Reason) -> Event:
        event = self._event("ended", track) | {"reason": reason}
        del self._open[track]
        return event

    def _event(self, name: str, track: int) -> Event:
        head = {"format_version": FORMAT_VERSION, "event": name, "source": self._source, "track": track}
        event = head | self._now | self._open[track]
        return event | {name: event.get(name) for name in ("class", "probability")}


def _values(record: np.void, names: Sequence[str]) -> Event:
    return {name: record[name].item() for name in names if name in (record.dtype.names or ())}


@contextmanager
def alarm_writer(
    target: io.StrPath | BinaryIO, inputs: Sequence[io.StrPath]
) -> Iterator[Callable[[Sequence[Event]], None]]:
    """Gives a function that writes events as JSON Lines, at once."""

    def lines(events: Sequence[Event]) -> bytes:
        return "".join(map(json_line, events)).encode()

    if isinstance(target, str | os.PathLike):
        with io.live_write(target, inputs=inputs) as write:
            yield lambda events: write(lines(events))
        return

    def send(events: Sequence[Event]) -> None:
        target.write(lines(events))
        target.flush()

    yield send
