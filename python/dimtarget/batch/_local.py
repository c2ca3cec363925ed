"""Searching in this process, while another thread decodes the next frame, of this file or the next."""

from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

from dimtarget import io
from dimtarget.batch._journal import open_journal
from dimtarget.batch._piece import Piece
from dimtarget.batch._reading import Origin
from dimtarget.batch._search import FrameResult

T = TypeVar("T")
_Item = tuple[Origin, io.Frame] | Exception | None  # None ends a piece
_AHEAD = 2  # items: the end of one file, and the first frame of the next


def read_ahead(items: Generator[T, None, None]) -> Generator[T, None, None]:
    """The same items, made on another thread while the caller works on earlier ones."""
    with closing(items), ThreadPoolExecutor(1) as reader:
        pending = deque(reader.submit(next, items) for _ in range(_AHEAD))
        while not isinstance(pending[0].exception(), StopIteration):
            pending.append(reader.submit(next, items))
            yield pending.popleft().result()


def search_here(
    pieces: Mapping[str, Piece], journal: io.StrPath | None
) -> Generator[Iterator[FrameResult], None, None]:
    """The results of each piece, as they come. A piece that the caller leaves unfinished is not kept."""
    left: set[str] = set()

    def read(todo: Mapping[str, Piece]) -> Generator[tuple[str, _Item], None, None]:
        for name, piece in todo.items():
            try:
                for item in piece.frames():
                    if name in left:
                        break
                    yield name, item
            except Exception as error:
                yield name, error
            yield name, None

    def search(name: str, results: list[FrameResult | None]) -> Iterator[FrameResult]:
        for result in pieces[name].results(_frames_of(name, feed)):
            if journal is not None:
                results.append(result._replace(frame=None))
            yield result
        results.append(None)

    with open_journal(journal) as kept:
        todo = kept.unfinished(pieces)
        with closing(read_ahead(read(todo))) as feed:
            for name in pieces:
                results: list[FrameResult | None] = []
                yield search(name, results) if name in todo else iter(kept.read(name))
                left.add(name)
                if results and results.pop() is None:
                    kept.write(name, results)


def _frames_of(name: str, feed: Iterator[tuple[str, _Item]]) -> Iterator[tuple[Origin, io.Frame]]:
    for owner, item in feed:
        if owner != name:  # the rest of a piece that failed
            continue
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
        yield item
