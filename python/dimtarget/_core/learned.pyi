from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._core.image import Predictor

MAX_MODEL_BYTES: int
DEFAULT_SAMPLES: int
RBF_SAMPLES: int
RBF_DEFAULTS: RbfOptions
UNIFORM_SIZE: int
UNIFORM_HOLE: int

class _Saved:
    def __init__(self, content: bytes, /) -> None: ...
    def to_bytes(self) -> bytes: ...

def model_kind(content: bytes, /) -> str: ...

class Bank:
    __members__: ClassVar[dict[str, Bank]]
    ring: ClassVar[Bank]
    name: str

class FeatureSet:
    bank: Bank
    indices: list[int]
    def __init__(self, bank: Bank, indices: Sequence[int], /) -> None: ...

def feature_names(bank: Bank, /) -> list[str]: ...
def features(image: NDArray[Any], features: FeatureSet, threads: int | None, /) -> NDArray[np.float32]: ...

class Examples:
    def __init__(self, candidates: FeatureSet, capacity: int, /) -> None: ...
    def add(self, image: NDArray[Any], wanted: NDArray[Any], /) -> None: ...

class Stopping:
    __members__: ClassVar[dict[str, Stopping]]

class LearnOptions:
    def __init__(
        self,
        *,
        budget: float | None = ...,
        stopping: Stopping = ...,
        trees: int | None,
        leaves: int | None,
        max_depth: int | None = ...,
        min_samples: int | None,
        ridge: float | None,
        rate: float | None = ...,
        threads: int | None,
    ) -> None: ...

class LearnedFilter(_Saved):
    def __call__(self, image: NDArray[Any], threads: int | None, /) -> NDArray[np.float32]: ...
    def features(self) -> FeatureSet: ...
    def leaves(self) -> list[int]: ...
    def cost(self) -> float: ...

class Trial:
    step: int
    error: float
    cost: float
    kept: bool
    evidence: float

class Report:
    samples: int
    error: float | None
    features: list[Trial]
    restored: bool
    depths: list[Trial]
    stages: list[Trial]

class Learned:
    filter: LearnedFilter
    report: Report

def learn(examples: Examples, options: LearnOptions, /) -> Learned: ...
def paired_t(differences: ArrayLike, /) -> float: ...
def splits_to_separate(errors: float, other_errors: float, /) -> float: ...

class UniformPredictor(Predictor):
    def __init__(self, size: int, hole: int, /) -> None: ...

class TreePredictor(Predictor, _Saved):
    @classmethod
    def train(cls, examples: Examples, options: LearnOptions, /) -> Self: ...

class RbfOptions:
    units: int
    spread: float
    ridge: float
    goal: float
    def __init__(self, *, units: int, spread: float, ridge: float, goal: float) -> None: ...

class RbfNetwork:
    @classmethod
    def fit(cls, inputs: ArrayLike, targets: ArrayLike, options: RbfOptions, /) -> Self: ...
    def __call__(self, inputs: ArrayLike, /) -> NDArray[np.float32]: ...

class RbfPredictor(Predictor, _Saved):
    @classmethod
    def train(cls, examples: Examples, options: RbfOptions, /) -> Self: ...
    def units(self) -> int: ...
