"""The classes of objects that come in groups, and the share of each class in a group."""

from dimtarget.groups._composition import Composition, Estimator, composition
from dimtarget.groups._counts import CountTable, arrivals, counts_from_sum
from dimtarget.groups._evidence import (
    Evidence,
    fit_temperature,
    from_classifier,
    from_labels,
    from_measurements,
    from_posteriors,
)
from dimtarget.groups._recognize import Recognition, fit_concentration, possible_counts, recognize
from dimtarget.groups._track_classifier import ClassifiedTracks, TrackClassifier, classify_tracks
from dimtarget.groups._tracks import (
    FALSE_TRACK,
    UNKNOWN,
    TrackFeatures,
    group_tracks,
    in_words,
    label_tracks,
    track_features,
)

__all__ = [
    "FALSE_TRACK",
    "UNKNOWN",
    "ClassifiedTracks",
    "Composition",
    "CountTable",
    "Estimator",
    "Evidence",
    "Recognition",
    "TrackClassifier",
    "TrackFeatures",
    "arrivals",
    "classify_tracks",
    "composition",
    "counts_from_sum",
    "fit_concentration",
    "fit_temperature",
    "from_classifier",
    "from_labels",
    "from_measurements",
    "from_posteriors",
    "group_tracks",
    "in_words",
    "label_tracks",
    "possible_counts",
    "recognize",
    "track_features",
]
