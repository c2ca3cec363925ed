"""Cutting a long clip into pieces, and joining their tracks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from dimtarget._confirmation import is_confirmed, with_confirmed
from dimtarget._results import Table
from dimtarget.batch._piece import Piece
from dimtarget.batch._search import FrameResult

_WARM_UP = 50  # frames that a piece sees before its own, to learn the scene and the tracks
_SAME_PLACE = 1.5  # pixels

_Pair = tuple[np.void, np.void]  # two pieces' rows of one target: the new piece's, and the joined one


def cut_clip(whole: Piece, chunk: int) -> list[Piece]:
    reading = whole.search.reading
    with reading.open(whole.input.path) as source:
        warm_up = _WARM_UP if reading.is_clip(source) else 0
        starts = range(0, reading.count(source), chunk)
    stops = [*starts[1:], None]  # the last reads on, as a video's header may be wrong about its length
    return [replace(whole, start=max(a - warm_up, 0), stop=b) for a, b in zip(starts, stops, strict=True)]


def join_clip(pieces: Iterable[Iterable[FrameResult]]) -> Iterator[FrameResult]:
    """Each frame once, with one id for a track that runs through several pieces."""
    recent: dict[int, FrameResult] = {}
    new_ids = count()
    reached = 0
    for results in pieces:
        pairs: list[_Pair] = []
        seam = None
        for result in results:
            if result.number < reached:
                if result.number in recent:
                    pairs.extend(_same_targets(result.found, recent[result.number].found))
                continue
            seam = seam or _Seam(pairs, list(recent.values()), new_ids)
            joined = seam.continued(result)
            recent[result.number] = joined._replace(frame=None)
            recent.pop(result.number - _WARM_UP, None)
            reached = result.number + 1
            yield joined


@dataclass(frozen=True)
class _Past:
    """What a piece's track takes over from the pieces before."""

    track: int
    pan_row: float = 0
    pan_col: float = 0
    track_score: float = -np.inf
    confirmed: bool = False


class _Seam:
    """Makes one piece's results continue those before it."""

    def __init__(self, pairs: list[_Pair], before: list[FrameResult], new_ids: Iterator[int]) -> None:
        self._new_ids = new_ids
        self._pasts = {-1: _Past(-1)}
        if before and (live := before[-1].tracks) is not None:  # an alarm that has ended must stay so
            pairs = [(new, old) for new, old in pairs if old["track"] in live["track"]]
        for new, old in _one_to_one(pairs):
            own = (result.found[result.found["track"] == old["track"]] for result in reversed(before))
            last = next(rows for rows in own if len(rows))
            pan = (old[axis] - new[axis] for axis in ("pan_row", "pan_col"))
            self._pasts[int(new["track"])] = _Past(
                int(old["track"]), next(pan), next(pan), last["track_score"][0], is_confirmed(last)[0]
            )

    def continued(self, result: FrameResult) -> FrameResult:
        """A copy, as the piece's own rows may yet go to a journal."""
        pasts = [self._past_of(track) for track in result.found["track"].tolist()]
        found = with_confirmed(result.found, np.array([past.confirmed for past in pasts], bool))
        found["track"] = [past.track for past in pasts]
        found["pan_row"] += [past.pan_row for past in pasts]
        found["pan_col"] += [past.pan_col for past in pasts]
        found["track_score"] = np.maximum(found["track_score"], [past.track_score for past in pasts])
        if (tracks := result.tracks) is not None:
            # The others have had no row since the seam, and so have no id yet.
            tracks = tracks[[track in self._pasts for track in tracks["track"].tolist()]]
            tracks["track"] = [self._pasts[track].track for track in tracks["track"].tolist()]
        return result._replace(found=found, tracks=tracks)

    def _past_of(self, track: int) -> _Past:
        if track not in self._pasts:
            self._pasts[track] = _Past(next(self._new_ids))
        return self._pasts[track]


def _same_targets(new: Table, old: Table) -> list[_Pair]:
    """Pairs of tracks' rows that lie at one place."""
    from scipy.spatial import KDTree

    axes = [axis for axis in ("plane", "row", "col") if axis in (new.dtype.names or ())]
    new, old = new[new["track"] >= 0], old[old["track"] >= 0]
    here, there = (np.stack([rows[axis] for axis in axes], axis=-1) for rows in (new, old))
    distance, nearest = map(np.asarray, KDTree(there).query(here))
    same = distance < _SAME_PLACE
    return list(zip(new[same], old[nearest[same]], strict=True))


def _one_to_one(pairs: list[_Pair]) -> Iterator[_Pair]:
    """One old track for each new one. Of rival pairs the last to be seen wins, as it reaches the seam."""
    new_taken, old_taken = set(), set()
    for new, old in reversed(pairs):
        if new["track"] not in new_taken and old["track"] not in old_taken:
            new_taken.add(new["track"])
            old_taken.add(old["track"])
            yield new, old
