"""Tables of rows from many files, a long clip or a mosaic."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from dimtarget import io
from dimtarget._calibration import Calibration
from dimtarget._options import FileOptions
from dimtarget._results import Summary, Table
from dimtarget.batch._executors import Pool
from dimtarget.batch._inputs import empty_table, widened
from dimtarget.batch._job import Job, Paths
from dimtarget.batch._local import read_ahead
from dimtarget.batch._search import SearchError
from dimtarget.batch._settings import refuse_options_of_paths, settle


def detect_files(
    paths: Paths,
    *,
    executor: Pool | None = None,
    journal: io.StrPath | None = None,
    **options: Unpack[FileOptions],
) -> dict[str, Table]:
    """Search files and folders, and return a table for each file. The rows do not depend on the executor.

    Parameters
    ----------
    paths, **options
        As for `Job`. The first file that fails raises `ValueError`.
    executor, journal
        As for `run`. On an executor, `threads` is 1 by default.
    """
    with closing(Job(paths, **options).results(executor=executor, journal=journal)) as files:
        return {str(path): np.concatenate([result.found for result in results]) for path, results in files}


def detect_clip(path: io.StrPath, *, chunk: int = 1000, **options: Any) -> Table:
    """Search a video, stack or folder of frames in pieces of `chunk` frames, and join their tracks.

    Each piece first sees the 50 frames before it. The other options are those of `detect_files`.
    """
    (found,) = detect_files(path, clip=True, chunk=chunk, **options).values()
    return found


def detect_mosaic(path: io.StrPath, *, tile: int = 2048, **options: Any) -> Table:
    """Search one large picture in overlapping tiles of `tile` pixels a side, reading only a tile at a time.

    The other options are those of `detect_files`.
    """
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder, but a mosaic is one file")
    (found,) = detect_files(path, tile=tile, **options).values()
    return found


def search_file(source: io.StrPath | io.Source, **options: Unpack[FileOptions]) -> tuple[Table, Summary]:
    """What `dimtarget.detect` does with a path or an open source."""
    if not isinstance(source, str | os.PathLike):
        return _search_source(source, options)
    job = Job(source, **options)
    columns, has_names = empty_table(job._inputs), job.paths != [Path(source)]
    tables, names, summaries = [columns], [], []
    try:
        with closing(job.results()) as files:
            for path, results in files:
                for result in results:
                    tables.append(widened(result.found, columns))
                    names += [str(path)] * len(result.found) * has_names
                    summaries.append(result.summary)
    except SearchError as error:
        if isinstance(error.__cause__, io.ReadError | ImportError | MemoryError | OSError):
            raise error.__cause__ from None
        raise
    found = np.concatenate(tables)
    if has_names:
        found = io.add_columns(found, {"image": np.array(names, str)})
    return found, Summary.joined(summaries)


def _search_source(source: io.Source, options: FileOptions) -> tuple[Table, Summary]:
    refuse_options_of_paths(options, "a source that is open already")
    search, _ = settle(options)
    with closing(read_ahead(search.reading.frames_of(source))) as frames:
        tables, summaries = zip(*((x.found, x.summary) for x in search.results(frames)), strict=True)
    return np.concatenate(tables), Summary.joined(summaries)


def calibrate_files(path: io.StrPath, **options: Unpack[FileOptions]) -> Calibration:
    """What `dimtarget.calibrate` does with a path."""
    search, _ = settle(options)
    return search.calibration(path)
