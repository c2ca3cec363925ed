"""Searching many files, a long clip or a mosaic."""

import operator
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from dimtarget import io
from dimtarget._models import load
from dimtarget._options import Options, core_options
from dimtarget._results import Table
from dimtarget.batch._clips import cut_clip, join_clip
from dimtarget.batch._executors import Pool
from dimtarget.batch._journal import Incidental
from dimtarget.batch._local import search_here
from dimtarget.batch._mosaics import MIN_TILE, cut_mosaic, join_mosaic
from dimtarget.batch._reading import Reading
from dimtarget.batch._run import outcomes
from dimtarget.batch._search import FrameResult, Piece, Search, SearchError, blaming
from dimtarget.io._paths import StrPath


class _Arguments(Options, total=False):
    executor: Pool | None
    journal: StrPath | None
    mask: ArrayLike | StrPath | None
    channel_axis: int | None
    extension: int | str | None
    variance: int | StrPath | None
    spatial_dims: int | None


def detect_files(
    paths: StrPath | Iterable[StrPath], *, clip: bool | None = None, **options: Unpack[_Arguments]
) -> dict[str, Table]:
    """Search files and folders, and return a table for each file. The rows do not depend on the executor.

    Parameters
    ----------
    paths
        Anything that `dimtarget.io` reads. The first file that fails raises `ValueError`.
    clip
        By default, a video or a stack is a clip, and a folder holds unrelated files. True takes each folder
        as one clip; False takes every frame as a still.
    executor, journal
        As for `run`. On an executor, `threads` is 1 by default.
    mask
        True where pixels are to be ignored, or the path of a picture that is not black there.
    channel_axis, extension, variance
        As for `dimtarget.io.open_source`. A variance map weights the search.
    spatial_dims
        3 takes a stack as a volume.
    **options
        Those of `dimtarget.detect`.
    """
    return _tables([paths] if isinstance(paths, str | PathLike) else paths, clip, Cuts(), **options)


def detect_clip(path: StrPath, *, chunk: int = 1000, **options: Unpack[_Arguments]) -> Table:
    """Search a video, stack or folder of frames in pieces of `chunk` frames, and join their tracks.

    Each piece first sees the 50 frames before it. The other options are those of `detect_files`.
    """
    (found,) = _tables([path], True, Cuts(chunk=chunk), **options).values()
    return found


def detect_mosaic(path: StrPath, *, tile: int = 2048, **options: Unpack[_Arguments]) -> Table:
    """Search one large picture in overlapping tiles of `tile` pixels a side, reading only a tile at a time.

    The other options are those of `detect_files`.
    """
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder, but a mosaic is one file")
    (found,) = _tables([path], None, Cuts(tile=tile), **options).values()
    return found


@dataclass(frozen=True)
class Cuts:
    """How each file is cut into tasks: by frames, by tiles, or not at all."""

    chunk: int | None = None
    tile: int | None = None

    def __post_init__(self) -> None:
        for name, value, least in (("chunk", self.chunk, 1), ("tile", self.tile, MIN_TILE)):
            if value is not None and operator.index(value) < least:
                raise ValueError(f"{name} must be at least {least}, not {value}")

    def pieces(self, search: Search, path: Path) -> list[Piece]:
        if self.tile and search.reading.volume:
            raise ValueError("tiles are for pictures, not volumes")
        if self.tile:
            return cut_mosaic(search, path, self.tile)
        return cut_clip(search, path, self.chunk) if self.chunk else [Piece(search, path)]

    def joined(self, pieces: Sequence[Piece], feed: Iterator[Iterator[FrameResult]]) -> Iterator[FrameResult]:
        if self.tile:
            yield join_mosaic((p.tile, result) for p in pieces if p.tile for result in next(feed))
        else:
            yield from join_clip(next(feed) for _ in pieces) if len(pieces) > 1 else next(feed)


def search_files(
    paths: Sequence[Path], search: Search, cuts: Cuts, executor: Pool | None, journal: StrPath | None
) -> Generator[tuple[Path, Iterator[FrameResult]], None, None]:
    """Each path and its results, which end in a `SearchError` if the file fails. The others go on."""
    if executor is not None and search.threads.value is None:
        search = replace(search, threads=Incidental(1))
    plans: dict[Path, list[Piece]] = {}
    failures: dict[Path, SearchError] = {}
    for path in paths:
        try:
            with blaming(path):
                plans[path] = cuts.pieces(search, path)
        except SearchError as error:
            failures[path] = error
    tasks = {f"{path}, piece {n}": piece for path, plan in plans.items() for n, piece in enumerate(plan)}
    feed = search_here(tasks, journal) if executor is None else _search_there(tasks, executor, journal)

    with closing(feed):
        for path in paths:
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


def make_search(options: Mapping[str, Any], reading: Reading, false_per_frame: float | None = None) -> Search:
    """Check the options before any file is read. Equal ones give equal fingerprints, in whatever order."""
    core_options(options)
    source = reading.source.copy()
    if isinstance(variance := source.get("variance"), str) and Path(variance).is_file():
        source["variance"] = Path(variance)  # so that a journal notices a new map
    settings = {name: value for name, value in sorted(options.items()) if name != "threads"}
    if isinstance(verifier := settings.get("verifier"), str | PathLike) and verifier != "infrared":
        settings["verifier"] = load(verifier)  # once, and workers need not see its file
    return Search(
        settings, replace(reading, source=source), false_per_frame, Incidental(options.get("threads"))
    )


def _tables(
    paths: Iterable[StrPath],
    clip: bool | None,
    cuts: Cuts,
    *,
    executor: Pool | None = None,
    journal: StrPath | None = None,
    mask: ArrayLike | StrPath | None = None,
    channel_axis: int | None = None,
    extension: int | str | None = None,
    variance: int | StrPath | None = None,
    spatial_dims: int | None = None,
    **options: Any,
) -> dict[str, Table]:
    if spatial_dims not in (None, 2, 3):
        raise ValueError(f"spatial_dims must be 2 or 3 for files, not {spatial_dims!r}")
    ignored = (
        None if mask is None else Path(mask) if isinstance(mask, str | PathLike) else np.asarray(mask, bool)
    )
    source = io.SourceOptions(channel_axis=channel_axis, extension=extension, variance=variance)
    search = make_search(options, Reading(source, ignored, clip, volume=spatial_dims == 3))
    with closing(search_files(search.reading.inputs(*paths), search, cuts, executor, journal)) as files:
        return {str(path): np.concatenate([result.found for result in results]) for path, results in files}
