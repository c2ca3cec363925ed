"""Cutting a mosaic into overlapping tiles, and joining their rows without doubles."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from dimtarget._results import Summary, Table
from dimtarget.batch._piece import Piece
from dimtarget.batch._search import FrameResult
from dimtarget.io import Window

MIN_TILE = 128
_OVERLAP = 256  # pixels on each side: as far as the trees look, for targets of the default sizes
_GRID = 64  # windows start on multiples of this, so that their pyramids sample as the whole image's would
_SLACK = 8  # how far apart two tiles may place one target
_SAME_PLACE = 1.5  # pixels, or half the target's size if that is more


def cut_mosaic(whole: Piece, tile: int) -> list[Piece]:
    if whole.input.is_volume:
        raise ValueError("tiles are for pictures, not volumes")
    search = whole.search
    with search.reading.open(whole.input.path) as source:
        if source.count > 1:
            raise ValueError(f"tiles are for one large picture, not {source.count} frames")
        shape = source.shape
    if (budget := search.options.get("false_per_frame")) is not None:  # all the tiles share it
        if budget >= math.prod(shape):
            raise ValueError(f"false_per_frame must be below the {math.prod(shape)} pixels, not {budget:g}")
        shared = {"pfa": budget / math.prod(shape), "false_per_frame": None}
        search = replace(search, options={**search.options, **shared})
    overlap = max(_OVERLAP, math.ceil(6 * np.max(search.options.get("size", 0), initial=0)))

    def widened(span: slice) -> slice:
        return slice(max(span.start - overlap, 0) // _GRID * _GRID, span.stop + overlap)

    spans = ([slice(start, start + tile) for start in range(0, length, tile)] for length in shape)
    return [
        replace(whole, search=search, window=(widened(rows), widened(cols)), tile=(rows, cols))
        for rows, cols in product(*spans)
    ]


def join_mosaic(tiles: Iterable[tuple[Window, FrameResult]]) -> FrameResult:
    results, tables, outside = [], [], []
    for tile, result in tiles:
        beyond = _distance_outside(result.found, tile)
        results.append(result._replace(found=result.found[:0].copy()))
        tables.append(result.found[beyond < _SLACK])
        outside.append(beyond[beyond < _SLACK])
    owners = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    found = np.concatenate(tables)
    found = found[_once_each(found, owners, np.concatenate(outside))]

    fullest_last = sorted((result.summary for result in results), key=lambda summary: summary.valid_pixels)
    summary = replace(Summary.joined(fullest_last), reason="" if len(found) else fullest_last[-1].reason)
    return results[0]._replace(found=found[np.argsort(-found["score"], kind="stable")], summary=summary)


def _distance_outside(found: Table, tile: Window) -> NDArray[np.float64]:
    """Negative within the tile. The mosaic's own top and left borders are no seams."""
    row, col = (
        np.maximum((span.start or -np.inf) - 0.5 - found[axis], found[axis] - (span.stop - 0.5))
        for axis, span in zip(("row", "col"), tile, strict=True)
    )
    return np.asarray(np.maximum(row, col), float)


def _once_each(found: Table, owners: NDArray[np.int_], outside: NDArray[np.float64]) -> NDArray[np.bool_]:
    """A row counts in its own tile. Two tiles may both claim a target on their seam, or both disown it."""
    from scipy.spatial import KDTree

    near_seam = np.flatnonzero(outside > -_SLACK)
    near_seam = near_seam[np.argsort(outside[near_seam], kind="stable")]
    places = np.stack([found["row"], found["col"]], axis=-1)
    better, worse = near_seam[KDTree(places[near_seam]).query_pairs(_SLACK, output_type="ndarray")].T
    reach = np.fmax(_SAME_PLACE, np.fmin(found["size"][better], found["size"][worse]) / 2)
    same = (owners[better] != owners[worse]) & (np.hypot(*(places[better] - places[worse]).T) < reach)
    keep = outside < 0
    keep[better[same]] = True
    keep[worse[same]] = False
    return keep
