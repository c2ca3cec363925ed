import enum
from collections.abc import Mapping, Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Reals = NDArray[np.float64]
_Indices = NDArray[np.intp]
_Shares = Sequence[float] | _Reals

class Measurements:
    def __init__(self, values: ArrayLike, means: _Shares, variances: _Shares, /) -> None: ...

class Evidence:
    def __init__(
        self,
        log_likelihood: ArrayLike,
        training_prior: _Shares,
        labels: ArrayLike,
        confusion: ArrayLike,
        measurements: Measurements,
        /,
    ) -> None: ...
    log_likelihood: _Reals
    training_prior: list[float]

class Prior:
    def __init__(self, shares: _Shares, by_size: Mapping[int, _Shares], /) -> None: ...

class Grouping:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, group: ArrayLike, count: int, /) -> None: ...

class HeldOut:
    def __init__(self, evidence: Evidence, truth: ArrayLike, /) -> None: ...

class Method(enum.Enum):
    em = ...
    cc = ...
    pcc = ...
    acc = ...
    pacc = ...
    mean_matching = ...
    moment_matching = ...
    count_mean = ...
    count_mode = ...
    count_flat = ...
    count_gaussian = ...

class Estimator:
    def __init__(
        self,
        method: Method,
        confusion: _Reals | None,
        held_out: HeldOut | None,
        cycles: int,
        shrink: bool,
        concentration: float | None,
        /,
    ) -> None: ...

class Composition:
    shares: _Reals
    raw: _Reals
    variance: _Reals | None

class CountTable:
    def __init__(self, counts: ArrayLike, weights: ArrayLike, /) -> None: ...
    counts: _Indices
    weights: _Reals

class Rule(enum.Enum):
    bayes = ...
    leave_one_out = ...
    plug_in = ...
    soft_removal = ...
    hard_removal = ...

class RecognitionOptions:
    def __init__(
        self,
        prior: Prior,
        concentration: float | None,
        formations: CountTable | None,
        rule: Rule,
        estimator: Estimator | None,
        type_class: Sequence[int],
        cost: _Reals | None,
        threads: int | None,
        /,
    ) -> None: ...

class Recognition:
    labels: _Indices
    risk: _Reals
    posterior: _Reals
    type_posterior: _Reals
    counts: _Indices
    composition: _Reals
    exact: NDArray[np.bool_]
    log_evidence: _Reals | None

def from_posteriors(posterior: _Reals, training_prior: _Shares, /) -> Evidence: ...
def from_labels(labels: _Indices, confusion: _Reals, /) -> Evidence: ...
def from_measurements(measurements: Measurements, /) -> Evidence: ...
def fit_temperature(held_out: HeldOut, prior: _Shares, /) -> float: ...
def tempered(log_likelihood: _Reals, temperature: float, /) -> _Reals: ...
def composition(
    evidence: Evidence, estimator: Estimator, prior: Prior, grouping: Grouping, threads: int | None, /
) -> Composition: ...
def arrivals(units: CountTable, max_size: int, /) -> CountTable: ...
def counts_from_sum(evidence: Evidence, prior: Prior, /) -> CountTable: ...
def recognize(evidence: Evidence, options: RecognitionOptions, grouping: Grouping, /) -> Recognition: ...
def possible_counts(evidence: Evidence, options: RecognitionOptions, /) -> CountTable: ...
def fit_concentration(
    evidence: Evidence, grouping: Grouping, prior: Prior, threads: int | None, /
) -> float: ...

FALSE_TRACK: str
UNKNOWN: str

class LinkOptions:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, distance: float, speed: float, /) -> None: ...
    distance: float
    speed: float

class TrackFeatures:
    values: NDArray[np.float32]
    track: _Indices

class UnknownRule:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, least_probability: float, most_novelty: float, /) -> None: ...
    least_probability: float
    most_novelty: float

class LabelledBox:
    def __init__(
        self, frame: int, row: float, col: float, height: float, width: float, label: str, /
    ) -> None: ...

class LabelledClip:
    def __init__(self, rows: NDArray[np.void], truth: Sequence[LabelledBox], /) -> None: ...

class TrackClassifier:
    def __init__(self, content: bytes, /) -> None: ...
    def to_bytes(self) -> bytes: ...
    def evidence(self, rows: NDArray[np.void], /) -> Evidence: ...
    classes: list[str]
    confusion: _Indices
    concentration: float | None
    links: LinkOptions
    unknown: UnknownRule

class ClassifyOptions:
    def __init__(
        self,
        prior: _Shares,
        concentration: float | None,
        links: LinkOptions | None,
        times: _Shares,
        threads: int | None,
        unknown: UnknownRule | None,
        /,
    ) -> None: ...

class ClassifiedTracks:
    tracks: NDArray[np.void]
    labels: _Indices
    probability: _Reals
    posterior: _Reals
    group: _Indices
    counts: _Indices
    descriptions: list[str]
    names: list[str]
    novelty: _Reals

def track_feature_names() -> list[str]: ...
def track_features(rows: NDArray[np.void], /) -> TrackFeatures: ...
def group_tracks(rows: NDArray[np.void], links: LinkOptions, /) -> _Indices: ...
def in_words(counts: Sequence[int], classes: Sequence[str], /) -> str: ...
def label_tracks(clip: LabelledClip, /) -> list[str]: ...
def train_track_classifier(
    clips: Sequence[LabelledClip],
    false_tracks: bool,
    links: LinkOptions,
    threads: int | None,
    unknown: UnknownRule,
    /,
) -> TrackClassifier: ...
def classify_tracks(
    rows: NDArray[np.void], classifier: TrackClassifier, options: ClassifyOptions, /
) -> ClassifiedTracks: ...
