import enum
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

class Polarity(enum.Enum):
    bright = 0
    dark = 1
    both = 2

class Camera(enum.Enum):
    auto = 0
    fixed = 1

class Prediction(enum.Enum):
    fitted = 0
    smooth = 1

class Background(enum.Enum):
    auto = 0
    gaussian = 1
    clutter = 2
    given = 3

class Calibration:
    settings: str
    def __init__(self, content: bytes, /) -> None: ...
    def to_bytes(self) -> bytes: ...

class Verifier:
    def __init__(self, content: bytes, /) -> None: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def shipped() -> Verifier: ...

class VerifierOptions:
    start: Verifier | None
    polarity: Polarity
    trees: int
    leaves: int
    threads: int | None

class TrainedVerifier:
    verifier: Verifier
    report: dict[str, Any]

class VerifierTrainer:
    def __init__(self, options: VerifierOptions, /) -> None: ...
    def add(self, image: NDArray[Any], boxes: list[list[float]], /) -> None: ...
    def add_variant(self, image: NDArray[Any], boxes: list[list[float]], weight: float, /) -> None: ...
    def fit(self) -> TrainedVerifier: ...

class Options:
    pfa: float
    false_per_frame: float | None
    alarms_per_hour: float | None
    polarity: Polarity
    verifier: Verifier | None
    threads: int | None
    def check(self) -> None: ...

class Summary:
    valid_pixels: int
    expected_false: float
    threshold: float
    background: Background
    crowded: bool
    reason: str

class Result:
    detections: NDArray[np.void]
    summary: Summary

class Frame:
    def __init__(
        self, pixels: NDArray[Any], mask: NDArray[Any] | None, variance: NDArray[Any] | None = None, /
    ) -> None: ...

def detect(frame: Frame, options: Options, /) -> Result: ...
def score_map(frame: Frame, options: Options, /) -> NDArray[np.float32]: ...
def find_paths(frames: list[NDArray[Any]], /) -> NDArray[np.void]: ...
def find_peaks(frames: list[NDArray[Any]], least_score: float, /) -> NDArray[np.void]: ...
def summarise_tracks(rows: NDArray[np.void], times: Sequence[float], /) -> NDArray[np.void]: ...

DETECTION: np.dtype[np.void]

MAX_STATE_BYTES: int

class TrackSampler:
    def __init__(self, options: Options, /) -> None: ...
    def push(self, frame: Frame, /) -> tuple[NDArray[np.void], NDArray[np.float32], NDArray[np.float32]]: ...

class TrackTrees:
    def __init__(
        self, traits: NDArray[Any], is_target: NDArray[Any], weights: NDArray[Any], trees: int, leaves: int, /
    ) -> None: ...
    def log_odds(self, traits: NDArray[Any], /) -> NDArray[np.float32]: ...
    def to_bytes(self, of_tracks: Sequence[NDArray[Any]], of_rows: Sequence[NDArray[Any]], /) -> bytes: ...

class Detector:
    note: bytes
    classifies: bool
    @overload
    def __init__(self, options: Options, /) -> None: ...
    @overload
    def __init__(self, content: bytes, stages: Options, /) -> None: ...
    def to_bytes(self) -> bytes: ...
    def push(self, frame: Frame, time: float | None, /) -> Result: ...
    def tracks(self) -> NDArray[np.void]: ...
    def alarms(self) -> NDArray[np.void]: ...
    def ended(self) -> NDArray[np.void]: ...
    def options(self) -> Options: ...
    def verdict(self, track: int, /) -> tuple[str, float]: ...
    def set_pfa(self, pfa: float, /) -> None: ...

class Calibrator:
    def __init__(self, options: Options, /) -> None: ...
    def add(self, frame: Frame, /) -> None: ...
    def fit(self) -> Calibration: ...
