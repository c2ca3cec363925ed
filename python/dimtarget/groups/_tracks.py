"""What a stream's rows say of each track: its features, its group and its true class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.lib import recfunctions
from numpy.typing import NDArray

from dimtarget._core import groups as _core
from dimtarget._core.detect import DETECTION
from dimtarget._results import Table
from dimtarget._targets import BOX_COLUMNS

ClipTruth: TypeAlias = Table | Mapping[Any, Table]

FALSE_TRACK: str = _core.FALSE_TRACK
"""The class of the tracks that follow no labelled object."""

UNKNOWN: str = _core.UNKNOWN
"""The class of the tracks whose best class is too improbable, or that are unlike any in training."""

LINKS = _core.LinkOptions()

# Older tables lack the other columns, which then count as 0.
_NEEDED = ("frame", "row", "col", "score", "amplitude", "flux", "size", "position_error", "track", "flags")


@dataclass(frozen=True, eq=False)
class TrackFeatures:
    """The features of each piece of each confirmed track.

    Attributes
    ----------
    values
        (pieces, features).
    track
        The id of each piece's track.
    names
        Of the features.
    """

    values: NDArray[np.float32]
    track: NDArray[np.intp]
    names: tuple[str, ...]


def track_features(found: Table) -> TrackFeatures:
    """Amplitude, shape, flicker and motion, for pieces of up to 32 rows of each track with at least 8."""
    features = _core.track_features(core_rows(found))
    return TrackFeatures(features.values, features.track, tuple(_core.track_feature_names()))


def group_tracks(
    found: Table, *, distance: float = LINKS.distance, speed: float = LINKS.speed
) -> NDArray[np.intp]:
    """The group of each row of `track_table(found)`, from 0; -1 for a track of fewer than 8 rows.

    Parameters
    ----------
    found
        The rows of one stream.
    distance
        Linked tracks are within so many pixels for at least half of the time that they share.
    speed
        They drift apart or together by at most so many pixels a frame. A group is all that links join.
    """
    return _core.group_tracks(core_rows(found), _core.LinkOptions(distance, speed))


def label_tracks(found: Table, truth: ClipTruth, *, names: Sequence[str] | None = None) -> NDArray[np.str_]:
    """The true class of each row of `track_table(found)`; see `TrackClassifier.train` for the arguments.

    It is that of the boxes that hold at least half of the track's rows, or `FALSE_TRACK` if boxes hold under
    a tenth. It is empty for the rest, and for a track of fewer than 8 rows.
    """
    return np.array(_core.label_tracks(core_clip(found, truth, names)), str)


def in_words(counts: Mapping[str, int]) -> str:
    """Such as "five birds and one drone", from the number of each class."""
    return _core.in_words(list(counts.values()), list(map(str, counts)))


def core_rows(found: Table) -> Table:
    _require_columns(found, _NEEDED, "found")
    return recfunctions.require_fields(found, DETECTION)


def core_clip(found: Table, truth: ClipTruth, names: Sequence[str] | None) -> _core.LabelledClip:
    columns = [*BOX_COLUMNS, "class"]
    if isinstance(truth, Mapping):
        if len(clips := {key.image for key in truth}) > 1:
            raise ValueError(f"the truth must be of one clip, but it names {len(clips)}")
        boxes = [(key.frame, *box) for key, table in truth.items() for box in _records(table, columns)]
    else:
        boxes = _records(truth, ["frame", *columns])
    return _core.LabelledClip(
        core_rows(found),
        [
            _core.LabelledBox(int(frame), row, col, height, width, _name(label, names))
            for frame, row, col, height, width, label in boxes
        ],
    )


def _records(table: Table, columns: list[str]) -> list[Any]:
    _require_columns(table, columns, "the truth")
    return list(table[columns].tolist())


def _name(label: object, names: Sequence[str] | None) -> str:
    if names is None:
        return str(label)
    if not str(label).isdecimal() or int(str(label)) >= len(names):
        raise ValueError(f"names is for classes from 0 to {len(names) - 1}, but the truth has {label!r}")
    return names[int(str(label))]


def _require_columns(table: Table, columns: Iterable[str], name: str) -> None:
    if not isinstance(table, np.ndarray) or table.ndim != 1:
        raise TypeError(f"{name} must be one structured array, not {type(table).__name__}")
    if missing := [column for column in columns if column not in (table.dtype.names or ())]:
        raise ValueError(f"{name} has no column {', '.join(missing)}")
