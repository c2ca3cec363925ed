"""Probability of detection against false alarms, on frames whose targets are known."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._alarm_evaluation import AlarmEvaluation, evaluate_alarms
from dimtarget._confirmation import USUAL_ALARMS_PER_HOUR
from dimtarget._matching import Match, Protocol, match_frames

__all__ = [
    "LOOSE_PFA",
    "USUAL_ALARMS_PER_HOUR",
    "AlarmEvaluation",
    "Evaluation",
    "Protocol",
    "evaluate",
    "evaluate_alarms",
]

_Floats = NDArray[np.float64]

LOOSE_PFA = 1e-4
"""The rate to search at before scoring, so that the scoring places the threshold."""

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
    alarms
        From `batch.evaluate_files` on clips: how their alarms compare. Otherwise None.
    why_no_alarms
        What is missing, if there are clips and their alarms cannot be scored.
    """

    protocol: Protocol
    frames: int
    target_scores: _Floats = field(repr=False)
    false_scores: _Floats = field(repr=False)
    alarms: AlarmEvaluation | None = None
    why_no_alarms: str = ""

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
    matches = match_frames(found, truth, protocol)
    false = np.concatenate([match.scores[match.owners < 0] for match in matches])
    return Evaluation(protocol, len(matches), np.concatenate([*map(_best_scores, matches)]), -np.sort(-false))


def _best_scores(match: Match) -> _Floats:
    best, hit = np.full(len(match.targets), -np.inf), match.owners >= 0
    np.maximum.at(best, match.owners[hit], match.scores[hit])
    return best
