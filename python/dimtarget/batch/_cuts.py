"""Cutting inputs into pieces, running those, and joining each input's results."""

import operator
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from dimtarget.batch._clips import cut_clip, join_clip
from dimtarget.batch._executors import Pool
from dimtarget.batch._inputs import Input
from dimtarget.batch._journal import Incidental
from dimtarget.batch._local import search_here
from dimtarget.batch._mosaics import MIN_TILE, cut_mosaic, join_mosaic
from dimtarget.batch._piece import Piece
from dimtarget.batch._run import outcomes
from dimtarget.batch._search import FrameResult, Search, SearchError, blaming
from dimtarget.io import StrPath


@dataclass(frozen=True)
class Cuts:
    """How each input is cut into tasks: by frames, by tiles, or not at all."""

    chunk: int | None = None
    tile: int | None = None

    def __post_init__(self) -> None:
        for name, value, least in (("chunk", self.chunk, 1), ("tile", self.tile, MIN_TILE)):
            if value is not None and operator.index(value) < least:
                raise ValueError(f"{name} must be at least {least}, not {value}")
        if self.chunk and self.tile:
            raise ValueError("give chunk or tile, not both")

    def __bool__(self) -> bool:
        return bool(self.chunk or self.tile)

    def pieces(self, whole: Piece) -> list[Piece]:
        if self.tile:
            return cut_mosaic(whole, self.tile)
        return cut_clip(whole, self.chunk) if self.chunk else [whole]

    def joined(self, pieces: Sequence[Piece], feed: Iterator[Iterator[FrameResult]]) -> Iterator[FrameResult]:
        if self.tile:
            yield join_mosaic((p.tile, result) for p in pieces if p.tile for result in next(feed))
        else:
            yield from join_clip(next(feed) for _ in pieces) if len(pieces) > 1 else next(feed)


def search_inputs(
    inputs: Sequence[Input], search: Search, cuts: Cuts, executor: Pool | None, journal: StrPath | None
) -> Generator[tuple[Path, Iterator[FrameResult]], None, None]:
    """Each path and its results, which end in a `SearchError` if the file fails. The others go on."""
    if executor is not None and search.threads.value is None:
        search = replace(search, threads=Incidental(1))
    plans: dict[Path, list[Piece]] = {}
    failures: dict[Path, SearchError] = {}
    for each in inputs:
        try:
            with blaming(each.path):
                plans[each.path] = cuts.pieces(Piece(search, each))
        except SearchError as error:
            failures[each.path] = error
    tasks = {f"{path}, piece {n}": piece for path, plan in plans.items() for n, piece in enumerate(plan)}
    feed = search_here(tasks, journal) if executor is None else _search_there(tasks, executor, journal)

    with closing(feed):
        for path in (each.path for each in inputs):
            if path in failures:
                yield path, _replayed(failures[path])
                continue
            own = (next(feed) for _ in plans[path])
            yield path, cuts.joined(plans[path], own)
            for _ in own:  # those after a failure
                pass
        next(feed, None)  # lets the journal keep the last piece


def _search_there(
    tasks: Mapping[str, Piece], executor: Pool, journal: StrPath | None
) -> Generator[Iterator[FrameResult], None, None]:
    with closing(outcomes(tasks, executor, journal, tolerate=(SearchError,))) as results:
        for _, outcome in results:
            yield _replayed(outcome)


def _replayed(outcome: list[FrameResult] | SearchError) -> Iterator[FrameResult]:
    if isinstance(outcome, SearchError):
        yield from outcome.results
        raise outcome
    yield from outcome
