"""Cutting a long clip into pieces, and joining their tracks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from dimtarget._results import Table
from dimtarget.batch._piece import Piece
from dimtarget.batch._search import FrameResult

_WARM_UP = 50  # frames that a piece sees before its own, to learn the scene and the tracks
_COMPARED = 20  # the last of those, in which the tracks of two pieces are compared
_SAME_PLACE = 1.5  # pixels


def cut_clip(whole: Piece, chunk: int) -> list[Piece]:
    reading = whole.search.reading
    with reading.open(whole.input.path) as source:
        warm_up = _WARM_UP if reading.is_clip(source) else 0
        starts = range(0, reading.count(source), chunk)
    stops = [*starts[1:], None]  # the last reads on, as a video's header may be wrong about its length
    return [replace(whole, start=max(a - warm_up, 0), stop=b) for a, b in zip(starts, stops, strict=True)]


def join_clip(pieces: Iterable[Iterable[FrameResult]]) -> Iterator[FrameResult]:
    """Each frame once, with one id for a track that runs through several pieces."""
    recent: dict[int, Table] = {}
    new_ids = count()
    reached = 0
    for results in pieces:
        pairs: list[tuple[int, int]] = []
        ids: defaultdict[int, int] | None = None
        for result in results:
            if result.number < reached:
                if result.number in recent:
                    pairs.extend(_same_targets(result.found, recent[result.number]))
                continue
            if ids is None:
                ids = defaultdict(new_ids.__next__, {-1: -1} | _one_to_one(pairs))
            found = result.found.copy()  # the piece's own rows may yet go to a journal
            found["track"] = [ids[track] for track in found["track"].tolist()]
            recent[result.number] = found
            recent.pop(result.number - _COMPARED, None)
            reached = result.number + 1
            yield result._replace(found=found)


def _same_targets(new: Table, old: Table) -> list[tuple[int, int]]:
    """Pairs of track ids whose rows lie at one place."""
    from scipy.spatial import KDTree

    axes = [axis for axis in ("plane", "row", "col") if axis in (new.dtype.names or ())]
    new, old = new[new["track"] >= 0], old[old["track"] >= 0]
    here, there = (np.stack([rows[axis] for axis in axes], axis=-1) for rows in (new, old))
    distance, nearest = map(np.asarray, KDTree(there).query(here))
    same = distance < _SAME_PLACE
    return list(zip(new["track"][same].tolist(), old["track"][nearest[same]].tolist(), strict=True))


def _one_to_one(pairs: list[tuple[int, int]]) -> dict[int, int]:
    """One old id for each new one. Of rival pairs the last to be seen wins, as it reaches the seam."""
    chosen: dict[int, int] = {}
    taken: set[int] = set()
    for new, old in reversed(pairs):
        if new not in chosen and old not in taken:
            chosen[new] = old
            taken.add(old)
    return chosen
