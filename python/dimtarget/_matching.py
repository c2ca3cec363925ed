"""Which detections hit which targets."""

import itertools
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._targets import as_targets

Protocol = Literal["box", "centroid"]
_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

_BOX_MARGIN = 2.0
_CENTROID_RADIUS = 3.0


class Match(NamedTuple):
    """One frame. For each of its `rows`, `owners` has the index of the target that it hits, or -1."""

    rows: ArrayLike
    scores: _Floats
    targets: NDArray[np.void]
    owners: _Indices


def match_frames(
    found: NDArray[np.void] | Iterable[ArrayLike], truth: Iterable[ArrayLike], protocol: Protocol
) -> list[Match]:
    """The arguments are those of `evaluate`."""
    matchers = {"box": _match_boxes, "centroid": _match_centroids}
    if protocol not in matchers:
        raise ValueError(f"protocol must be 'box' or 'centroid', not {protocol!r}")
    targets = [as_targets(frame) for frame in truth]
    if not targets:
        raise ValueError("truth holds no frames; give one entry a frame")
    if isinstance(found, np.ndarray) and found.dtype.names:
        found = _split_by_frame(found, len(targets))
    frames = [(rows, _as_points(rows)) for rows in found]
    if len(frames) != len(targets):
        raise ValueError(f"found has {len(frames)} frames and truth has {len(targets)}; they must pair up")
    return [
        Match(rows, points[:, 2], known, matchers[protocol](points, known))
        for (rows, points), known in zip(frames, targets, strict=True)
    ]


def _split_by_frame(found: NDArray[np.void], frames: int) -> list[NDArray[np.void]]:
    if ((found["frame"] < 0) | (found["frame"] >= frames)).any():
        raise ValueError(f"found has rows outside the {frames} frames of truth")
    found = found[np.argsort(found["frame"], kind="stable")]
    return np.split(found, np.searchsorted(found["frame"], np.arange(1, frames)))


def _as_points(found: ArrayLike) -> _Floats:
    array = np.asarray(found)
    if array.dtype.names:
        array = np.stack([array["row"], array["col"], array["score"]], axis=-1)
    if array.size == 0:
        return np.empty((0, 3))
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"a frame's detections must be rows of (row, col, score), not shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError("positions and scores of detections must be finite")
    return array.astype(np.float64)


def _neighbours(places: _Floats, centres: _Floats, reach: ArrayLike) -> tuple[_Indices, _Indices]:
    """The pairs (place, centre) that lie within `reach` along both axes, and perhaps a hair beyond."""
    from scipy.spatial import KDTree  # slow to import

    if not len(places) or not len(centres):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    near = KDTree(places).query_ball_point(centres, np.multiply(reach, 1 + 1e-9), p=np.inf)
    owners = np.repeat(np.arange(len(centres)), [len(some) for some in near])
    return np.fromiter(itertools.chain.from_iterable(near), np.intp), owners


def _match_boxes(points: _Floats, targets: NDArray[np.void]) -> _Indices:
    """Where boxes overlap, the nearer centre wins."""
    places = points[:, :2]
    centres = np.column_stack([targets["row"], targets["col"]])
    # A box of n pixels reaches (n - 1) / 2 from its centre to its outermost pixel centres.
    reach = (np.column_stack([targets["height"], targets["width"]]) - 1) / 2 + _BOX_MARGIN
    point, target = _neighbours(places, centres, reach.max(axis=1))
    offsets = abs(places[point] - centres[target])
    nearest_first = np.lexsort((target, (offsets**2).sum(axis=1)))
    inside = nearest_first[(offsets <= reach[target]).all(axis=1)[nearest_first]]
    hit, first = np.unique(point[inside], return_index=True)
    owners = np.full(len(points), -1)
    owners[hit] = target[inside[first]]
    return owners


def _match_centroids(points: _Floats, targets: NDArray[np.void]) -> _Indices:
    """Going strongest first makes one matching hold at every threshold."""
    places, scores = points[:, :2], points[:, 2]
    centres = np.column_stack([targets["centroid_row"], targets["centroid_col"]])
    point, target = _neighbours(places, centres, _CENTROID_RADIUS)
    distance = np.hypot(*(places[point] - centres[target]).T)
    order = np.lexsort((target, distance, point, -scores[point]))
    order = order[distance[order] <= _CENTROID_RADIUS]
    owners, is_taken = np.full(len(points), -1), np.zeros(len(targets), bool)
    for i, k in zip(point[order].tolist(), target[order].tolist(), strict=True):
        if owners[i] < 0 and not is_taken[k]:
            owners[i], is_taken[k] = k, True
    return owners
