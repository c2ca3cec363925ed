"""Users' arguments as the core takes them."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

PerAxis: TypeAlias = float | Sequence[float]
Shape: TypeAlias = int | Sequence[int]


def per_axis(values: PerAxis) -> Any:
    return np.atleast_1d(values).tolist()


def as_shape(shape: Shape) -> list[int]:
    lengths = [operator.index(length) for length in np.atleast_1d(np.array(shape, object))]
    if any(abs(length) >= 2**63 for length in lengths):
        raise ValueError(f"shape {shape} is too large: an array can have at most 2^36 elements")
    return lengths


def as_seed(seed: int) -> int:
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"seed must be a whole number from 0 to 2**64 - 1, not {seed}")
    return int(seed)
