"""What the detector returns."""

import enum
import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._core import detect as _core

Table: TypeAlias = NDArray[np.void]


class Flag(enum.IntFlag):
    """The bits of the `flags` column."""

    EDGE = 1
    """The frame's border cuts the target."""
    MASKED = 2
    """Ignored pixels lie on the target."""
    SATURATED = 4
    """The target has a flat top at the frame's extreme value."""
    STATIONARY = 8
    """It has not moved on the sensor, so it may be a defect."""
    SPIKE = 16
    """It is narrower than any optics would make it: a hot pixel, say, or a cosmic ray."""
    CONFIRMED = 32
    """Its track has raised an alarm, at the rate that `alarms_per_hour` sets."""


@functools.cache
def _columns(dtype: np.dtype[np.void], volume: bool) -> np.dtype[np.void]:
    names = (name for name in dtype.names or () if volume or not name.startswith("plane"))
    return np.dtype([(name, dtype[name]) for name in names])


def table_of(rows: Table, *, volume: bool) -> Table:
    """The core's rows as users get them: packed, and with the columns on planes only for a volume."""
    columns = _columns(rows.dtype, volume)
    return rows[list(columns.names or ())].astype(columns)


def track_table(found: Table, *, times: ArrayLike | None = None) -> Table:
    """One row for each track in a stream's rows.

    Parameters
    ----------
    found
        Rows from `detect` on a stack, or from `Detector.push`, joined.
    times
        The time of each frame from 0. Without it, velocities are per frame.

    Returns
    -------
    A structured array with `track`, `first_frame`, `last_frame`, `count`, the last `row` and `col`,
    `row_velocity` and `col_velocity` (least-squares slopes, through the scene), the highest `score`, the mean
    `amplitude` and `size`, the last `track_score`, and whether it was `confirmed`. For volumes, also `plane`
    and `plane_velocity`.
    """
    names = found.dtype.names or ()
    if missing := {"frame", "row", "col", "track"}.difference(names):
        raise ValueError(f"the table has no column {', '.join(sorted(missing))}")
    rows = np.zeros(len(found), _core.DETECTION)
    for name in set(names).intersection(rows.dtype.names or ()):
        rows[name] = found[name]
    clock = [] if times is None else as_pixels(times, "times", ndim=1).tolist()
    return table_of(_core.summarise_tracks(rows, clock), volume="plane" in names)


@dataclass(frozen=True)
class Summary:
    """How a search went.

    Attributes
    ----------
    valid_pixels
        Pixels that were finite, not masked and not without a variance, over all frames.
    expected_false
        `pfa` times `valid_pixels`, or `false_per_frame` for each frame that has any.
    threshold
        How many deviations the best-matched filter had to exceed where noise rules, in the last frame.
    background
        What rules most of the last frame: "gaussian" for noise of a known law, or "clutter" for structure.
        It is "given" with a threshold object, and "none" if the frame was blank.
    crowded
        A frame has more than one row in 400 pixels, so some rows may be blends of several targets.
    reason
        Why there are no rows; empty if there are some.
    """

    valid_pixels: int
    expected_false: float
    threshold: float
    background: str
    crowded: bool
    reason: str

    @classmethod
    def of(cls, frames: Sequence[_core.Summary]) -> Self:
        return cls.joined(
            [
                cls(
                    frame.valid_pixels,
                    frame.expected_false,
                    frame.threshold,
                    frame.background.name.replace("auto", "none"),
                    frame.crowded,
                    frame.reason,
                )
                for frame in frames
            ]
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The summary of several frames, from their own."""
        if not parts:
            return cls(0, 0.0, 0.0, "none", False, "there are no frames")
        return replace(
            parts[-1],
            valid_pixels=sum(part.valid_pixels for part in parts),
            expected_false=sum(part.expected_false for part in parts),
            crowded=any(part.crowded for part in parts),
            reason=parts[-1].reason if all(part.reason for part in parts) else "",
        )

    def __str__(self) -> str:
        parts = [
            f"{self.valid_pixels:,} valid pixels",
            f"{self.expected_false:.3g} false detections expected",
        ]
        if self.background in ("gaussian", "clutter"):
            parts.append(f"{self.background} background, threshold {self.threshold:.1f} deviations")
        if self.crowded:
            parts.append("the frame is crowded, so some rows may be blends")
        return "; ".join(filter(None, [*parts, self.reason]))
