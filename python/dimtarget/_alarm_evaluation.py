"""False tracks an hour, time to alarm and ids a target, on clips whose targets are known."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._confirmation import is_confirmed, least_track_score, would_confirm
from dimtarget._matching import Match, Protocol, match_frames
from dimtarget._results import Table

_PROMPT = 0.5  # seconds

# Without ids, a box continues an object that was last seen this near.
_LINK_PIXELS = 50.0
_LINK_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class AlarmEvaluation:
    """How confirmed tracks compare with the truth. A target is one object, in however many frames.

    Attributes
    ----------
    rule
        What counted as confirmed, in words.
    seconds
        The frames scored, over the frame rate.
    false_tracks
        Confirmed tracks with most of their rows off the targets.
    delays
        For each target, the seconds from its first frame to the first confirmed row on it; infinite if there
        is none. The rows of false tracks do not count.
    ids
        For each target, how many tracks have such a row.
    truth_has_ids
        False if any boxes were joined into targets by nearness.
    """

    rule: str
    seconds: float
    false_tracks: int
    delays: NDArray[np.float64] = field(repr=False)
    ids: NDArray[np.int64] = field(repr=False)
    truth_has_ids: bool

    @classmethod
    def joined(cls, clips: Sequence[Self]) -> Self:
        """The evaluation of several clips, from their own."""
        return replace(
            clips[0],
            seconds=sum(clip.seconds for clip in clips),
            false_tracks=sum(clip.false_tracks for clip in clips),
            delays=np.concatenate([clip.delays for clip in clips]),
            ids=np.concatenate([clip.ids for clip in clips]),
            truth_has_ids=all(clip.truth_has_ids for clip in clips),
        )

    @property
    def false_per_hour(self) -> float:
        """False tracks an hour."""
        return 3600 * self.false_tracks / self.seconds

    @property
    def time_to_alarm(self) -> float:
        """The median delay in seconds of the targets that raise an alarm; NaN if none does."""
        return float(np.median(self.delays[self.ids > 0])) if self.ids.any() else math.nan

    @property
    def ids_per_target(self) -> float:
        """The mean number of ids of the targets that raise an alarm; NaN if none does. 1 is right."""
        return float(self.ids[self.ids > 0].mean()) if self.ids.any() else math.nan

    def within(self, seconds: float = _PROMPT) -> int:
        """How many targets raise an alarm at most so many seconds after their first frame."""
        return int((self.delays[self.ids > 0] <= seconds + 1e-9).sum())  # differences of times are inexact

    def __str__(self) -> str:
        lines = [
            f"Alarms: {self.rule}",
            f"False tracks: {self.false_per_hour:,.1f} an hour "
            f"({self.false_tracks} in {self.seconds:,.1f} s)",
            f"Targets with an alarm: {self.within(math.inf)} of {len(self.ids)}, "
            f"and {self.within()} within {_PROMPT} s",
        ]
        if self.ids.any():
            linked = "" if self.truth_has_ids else " (the truth has no ids, so near boxes are one target)"
            lines.append(f"Time to alarm: {self.time_to_alarm:.2f} s (median)")
            lines.append(f"Ids a target: {self.ids_per_target:.2f}{linked}")
        return "\n".join(lines)


def evaluate_alarms(
    found: Table | Iterable[Table],
    truth: Iterable[ArrayLike],
    *,
    frame_rate: float,
    times: ArrayLike | None = None,
    alarms_per_hour: float | None = None,
    pixels: float | None = None,
    protocol: Protocol = "box",
) -> AlarmEvaluation:
    """Score one clip's confirmed tracks against its known targets.

    Parameters
    ----------
    found, truth, protocol
        As for `evaluate`. The rows need a `track`. If the truth has that column, it names the targets;
        otherwise a box continues the nearest target within 50 pixels and one second.
    frame_rate
        Frames a second.
    times
        Each frame's time in seconds, if frames were dropped.
    alarms_per_hour, pixels
        Confirm tracks by `track_score`, as a `Detector` would on frames of so many valid pixels. By default,
        the rows with `Flag.CONFIRMED` are confirmed.
    """
    for name, value in (("frame_rate", frame_rate), ("alarms_per_hour", alarms_per_hour), ("pixels", pixels)):
        if value is not None and not 0 < value < math.inf:
            raise ValueError(f"{name} must be above 0 and finite, not {value}")
    least, rule = None, "the tracks flagged as confirmed"
    if alarms_per_hour:
        if pixels is None:
            raise ValueError("alarms_per_hour needs pixels, the number of valid pixels in a frame")
        least = least_track_score(alarms_per_hour, pixels, frame_rate)
        rule = f"the tracks whose track_score allows {alarms_per_hour:g} false an hour"
    truth = list(truth)
    matches = match_frames(found, truth, protocol)
    clock = np.arange(len(truth)) / frame_rate if times is None else np.asarray(times, float)
    if clock.shape != (len(truth),) or not np.isfinite(clock).all() or (np.diff(clock) < 0).any():
        raise ValueError(f"times must be {len(truth)} finite numbers, one a frame, that never go back")
    named = _named_targets(truth)
    objects = named or _linked_targets(matches, clock)
    first_seen = np.full(max(some.max(initial=-1) for some in objects) + 1, np.inf)
    for some, time in zip(objects, clock, strict=True):
        np.minimum.at(first_seen, some, time)

    per_frame = [_tracked_rows(*frame, least) for frame in zip(matches, objects, clock, strict=True)]
    tracks, hits, moments, confirmed = map(np.concatenate, zip(*per_frame, strict=True))
    _, tracks = np.unique(tracks, return_inverse=True)
    is_false = np.bincount(tracks, hits >= 0) < np.bincount(tracks) / 2
    false_tracks = len(np.unique(tracks[confirmed & is_false[tracks]]))
    alarming = confirmed & (hits >= 0) & ~is_false[tracks]
    first_alarm = np.full(len(first_seen), np.inf)
    np.minimum.at(first_alarm, hits[alarming], moments[alarming])
    pairs = np.unique(np.stack([hits[alarming], tracks[alarming]]), axis=1)
    ids = np.bincount(pairs[0], minlength=len(first_seen))
    seconds = len(truth) / frame_rate
    return AlarmEvaluation(rule, seconds, false_tracks, first_alarm - first_seen, ids, named is not None)


def _tracked_rows(
    match: Match, objects: NDArray[np.intp], time: float, least: float | None
) -> tuple[NDArray[np.int64], NDArray[np.intp], NDArray[np.float64], NDArray[np.bool_]]:
    """For each row that has a track: that track, the object hit or -1, the time, and if it is confirmed."""
    rows = np.asarray(match.rows)
    if not rows.size:
        return np.empty(0, np.int64), np.empty(0, np.intp), np.empty(0), np.empty(0, bool)
    for name in ("track", "flags") if least is None else ("track", "frame", "track_score"):
        if name not in (rows.dtype.names or ()):
            raise ValueError(f"the detections have no column {name}")
    kept = rows["track"] >= 0
    confirmed = is_confirmed(rows) if least is None else would_confirm(rows, least)
    hits = np.append(objects, -1)[match.owners]
    return rows["track"][kept].astype(np.int64), hits[kept], np.full(kept.sum(), time), confirmed[kept]


def _named_targets(truth: Sequence[ArrayLike]) -> list[NDArray[np.intp]] | None:
    """The number of each box's object, from 0; None unless every box has an id."""
    numbers: dict[str, int] = {}
    objects = []
    for boxes in map(np.asarray, truth):
        if boxes.size and "track" not in (boxes.dtype.names or ()):
            return None
        names = [str(name).strip() for name in boxes["track"]] if boxes.size else []
        if {"", "-1"}.intersection(names):
            return None
        objects.append(np.array([numbers.setdefault(name, len(numbers)) for name in names], np.intp))
    return objects


def _linked_targets(matches: Sequence[Match], clock: NDArray[np.float64]) -> list[NDArray[np.intp]]:
    """As `_named_targets`, by joining each frame's boxes one to one with the objects seen of late."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    recent: dict[int, tuple[complex, float]] = {}
    objects, count, before = [], 0, -math.inf
    for match, time in zip(matches, clock.tolist(), strict=True):
        recent = {k: last for k, last in recent.items() if last[1] >= min(time - _LINK_SECONDS, before)}
        places = match.targets["row"] + 1j * match.targets["col"]
        distance = abs(places[:, None] - np.array([place for place, _ in recent.values()], complex))
        boxes, known = linear_sum_assignment(np.minimum(distance, _LINK_PIXELS))
        near = distance[boxes, known] < _LINK_PIXELS
        numbers = np.full(len(places), -1)
        numbers[boxes[near]] = np.array(list(recent), np.intp)[known[near]]
        new = np.flatnonzero(numbers < 0)
        numbers[new] = count + np.arange(len(new))
        count, before = count + len(new), time
        recent |= {number: (place, time) for number, place in zip(numbers.tolist(), places, strict=True)}
        objects.append(numbers)
    return objects
