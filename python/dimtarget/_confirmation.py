"""Which rows count as confirmed, for a search that was given no rate of alarms."""

import math

import numpy as np
from numpy.typing import NDArray

from dimtarget._results import Flag, Table

USUAL_ALARMS_PER_HOUR = 10.0
"""The rate of false alarms where alarms are wanted and none is given."""


def is_confirmed(found: Table) -> NDArray[np.bool_]:
    """Which rows have `Flag.CONFIRMED`."""
    flags = found["flags"] if "flags" in (found.dtype.names or ()) else np.zeros(len(found))
    return np.asarray(flags.astype(np.int64) & Flag.CONFIRMED, bool)


def with_confirmed(found: Table, confirmed: NDArray[np.bool_]) -> Table:
    """A copy in which these rows have `Flag.CONFIRMED` as well."""
    found = found.copy()
    found["flags"][confirmed] |= int(Flag.CONFIRMED)
    return found


def would_confirm(found: Table, least: float) -> NDArray[np.bool_]:
    """Which rows a `Detector` would flag. In its first frame it does not know the frame rate yet."""
    return np.asarray((found["track_score"] >= least) & (found["frame"] > 0))


def least_track_score(alarms_per_hour: float, pixels: float, frame_rate: float) -> float:
    """The `track_score` at which a `Detector` with this rate confirms a track."""
    return math.log10(3600 * frame_rate * pixels / alarms_per_hour)
