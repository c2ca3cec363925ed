"""The banks of local features that filters are learned on."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._core import learned as _core
from dimtarget._examples import with_gaps

BankName: TypeAlias = Literal["centred", "haar", "ring"]
Selection: TypeAlias = int | Sequence[str] | None
_T = TypeVar("_T")


def feature_names(bank: BankName = "centred") -> list[str]:
    """The names of a bank's features, in the order in which `learn` tries them."""
    return _core.feature_names(choose("bank", bank, _core.Bank.__members__))


def features(
    image: ArrayLike, *, bank: BankName = "centred", features: Selection = None, threads: int | None = None
) -> NDArray[np.float32]:
    """The features of every pixel of a 2-D image, as (feature, row, col).

    `bank` and `features` are as for `learn`. The result is NaN at masked and non-finite pixels.
    """
    return _core.features(with_gaps(image), feature_set(bank, features), threads)


def feature_set(bank: BankName, selection: Selection) -> _core.FeatureSet:
    positions = {name: i for i, name in enumerate(feature_names(bank))}
    if selection is None:
        indices = []
    elif isinstance(selection, int | np.integer):
        if not 1 <= selection <= len(positions):
            raise ValueError(f"features must be from 1 to {len(positions)} for this bank, not {selection}")
        indices = list(range(selection))
    else:
        names = [selection] if isinstance(selection, str) else selection
        indices = [choose("a feature", name, positions) for name in names]
        if not indices:
            raise ValueError("features must name at least one feature")
    return _core.FeatureSet(_core.Bank.__members__[bank], indices)


def choose(option: str, name: str, choices: Mapping[str, _T]) -> _T:
    if name not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}, not {name!r}")
    return choices[name]
