"""Probability of detection against false alarms, on frames whose targets are known."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._targets import as_targets

__all__ = ["LOOSE_PFA", "Evaluation", "Protocol", "evaluate"]

Protocol = Literal["box", "centroid"]
_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

LOOSE_PFA = 1e-4
"""The rate to search at before scoring, so that the scoring places the threshold."""

_BOX_MARGIN = 2.0
_CENTROID_RADIUS = 3.0
_CURVE_DTYPE = np.dtype([("threshold", "f8"), ("pd", "f8"), ("false_per_frame", "f8")])


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How detections compare with the truth. Pd is in percent, and NaN if there are no targets.

    Attributes
    ----------
    protocol
        The rule that decided what is a hit.
    frames
        Frames scored, those without detections or targets included.
    target_scores
        For each target, in the truth's order, the score of its hit; -inf for a miss.
    false_scores
        Scores of the false detections, highest first.
    """

    protocol: Protocol
    frames: int
    target_scores: _Floats = field(repr=False)
    false_scores: _Floats = field(repr=False)

    @property
    def targets(self) -> int:
        """The number of true targets."""
        return len(self.target_scores)

    @property
    def hits(self) -> int:
        """Targets found, with every detection kept."""
        return int(np.isfinite(self.target_scores).sum())

    @property
    def false(self) -> int:
        """False detections, with every detection kept."""
        return len(self.false_scores)

    @property
    def pd(self) -> float:
        """Percent of targets found, with every detection kept."""
        return self.hits * self._percent_per_target

    @property
    def false_per_frame(self) -> float:
        """False detections a frame, with every detection kept."""
        return self.false / self.frames

    def threshold_at(self, false_per_frame: float = 0.1) -> float:
        """The lowest score that at most `false_per_frame` false detections a frame exceed.

        It is -inf if keeping every detection stays within that allowance.
        """
        if not 0 <= false_per_frame < math.inf:
            raise ValueError(f"false_per_frame must be finite and at least 0, not {false_per_frame}")
        allowed = int(false_per_frame * self.frames + 1e-9)  # 0.29 * 100 falls just short of 29
        return float(self.false_scores[allowed]) if allowed < self.false else -math.inf

    def pd_at(self, false_per_frame: float = 0.1) -> float:
        """Percent of targets whose score exceeds `threshold_at(false_per_frame)`."""
        return int((self.target_scores > self.threshold_at(false_per_frame)).sum()) * self._percent_per_target

    def curve(self) -> NDArray[np.void]:
        """The `pd` and `false_per_frame` of the scores at or above each `threshold`, strictest first."""
        hits = np.sort(self.target_scores[np.isfinite(self.target_scores)])
        thresholds = np.union1d(hits, self.false_scores)[::-1]
        curve = np.empty(len(thresholds), _CURVE_DTYPE)
        curve["threshold"] = thresholds
        curve["pd"] = (len(hits) - np.searchsorted(hits, thresholds)) * self._percent_per_target
        curve["false_per_frame"] = np.searchsorted(-self.false_scores, -thresholds, "right") / self.frames
        return curve

    def __str__(self) -> str:
        return (
            f"Pd {self.pd:.1f}% ({self.hits} of {self.targets} targets), "
            f"{self.false_per_frame:.3g} false a frame ({self.false} in {self.frames} frames)"
        )

    @property
    def _percent_per_target(self) -> float:
        return 100 / self.targets if self.targets else math.nan


def evaluate(
    found: NDArray[np.void] | Iterable[ArrayLike],
    truth: Iterable[ArrayLike],
    *,
    protocol: Protocol = "box",
) -> Evaluation:
    """Score detections against known targets.

    Parameters
    ----------
    found
        One entry a frame: a table from `detect`, or rows of (row, col, score). Or a single table whose
        `frame` column indexes `truth`.
    truth
        One entry a frame, empty where there is no target: rows of (row, col, height, width) with
        (row, col) the box's centre, a boolean mask, or a table from `io.read_truth`.
    protocol
        "box": a detection within a target's box grown by 2 px hits it, and further detections there are
        ignored. "centroid": a detection at most 3 px from a target's centroid hits it, strongest first
        and one to one, and further detections are false.
    """
    matchers = {"box": _match_boxes, "centroid": _match_centroids}
    if protocol not in matchers:
        raise ValueError(f"protocol must be 'box' or 'centroid', not {protocol!r}")
    targets = [as_targets(frame) for frame in truth]
    if not targets:
        raise ValueError("truth holds no frames; give one entry a frame")
    if isinstance(found, np.ndarray) and found.dtype.names:
        found = _split_by_frame(found, len(targets))
    points = [_as_points(frame) for frame in found]
    if len(points) != len(targets):
        raise ValueError(f"found has {len(points)} frames and truth has {len(targets)}; they must pair up")

    on_targets, false = zip(*map(matchers[protocol], points, targets), strict=True)
    return Evaluation(protocol, len(targets), np.concatenate(on_targets), -np.sort(-np.concatenate(false)))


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


def _match_boxes(points: _Floats, targets: NDArray[np.void]) -> tuple[_Floats, _Floats]:
    """The best score on each target, and the false scores. Where boxes overlap, the nearer centre wins."""
    places, scores = points[:, :2], points[:, 2]
    centres = np.column_stack([targets["row"], targets["col"]])
    # A box of n pixels reaches (n - 1) / 2 from its centre to its outermost pixel centres.
    reach = (np.column_stack([targets["height"], targets["width"]]) - 1) / 2 + _BOX_MARGIN
    point, target = _neighbours(places, centres, reach.max(axis=1))
    offsets = abs(places[point] - centres[target])
    nearest_first = np.lexsort((target, (offsets**2).sum(axis=1)))
    inside = nearest_first[(offsets <= reach[target]).all(axis=1)[nearest_first]]
    hit, first = np.unique(point[inside], return_index=True)
    best = np.full(len(targets), -np.inf)
    np.maximum.at(best, target[inside[first]], scores[hit])
    return best, np.delete(scores, hit)


def _match_centroids(points: _Floats, targets: NDArray[np.void]) -> tuple[_Floats, _Floats]:
    """As `_match_boxes`. Going strongest first makes one matching hold at every threshold."""
    places, scores = points[:, :2], points[:, 2]
    centres = np.column_stack([targets["centroid_row"], targets["centroid_col"]])
    point, target = _neighbours(places, centres, _CENTROID_RADIUS)
    distance = np.hypot(*(places[point] - centres[target]).T)
    order = np.lexsort((target, distance, point, -scores[point]))
    order = order[distance[order] <= _CENTROID_RADIUS]
    best, is_hit = np.full(len(targets), -np.inf), np.zeros(len(points), bool)
    for i, k in zip(point[order].tolist(), target[order].tolist(), strict=True):
        if not is_hit[i] and best[k] == -np.inf:
            is_hit[i], best[k] = True, scores[i]
    return best, scores[~is_hit]
