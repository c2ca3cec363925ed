"""Users' numbers and names, put in the order of the classes."""

import enum
import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._core import groups as _core

Reals: TypeAlias = NDArray[np.float64]
Names: TypeAlias = tuple[Any, ...]
PerClass: TypeAlias = ArrayLike | Mapping[Any, float]

Choice = TypeVar("Choice", bound=enum.Enum)


def as_reals(values: Any, name: str) -> Reals:
    reals = as_pixels(values, name).astype(np.float64, copy=False)
    if isinstance(values, np.ma.MaskedArray) and np.ma.getmaskarray(values).any():
        raise ValueError(f"{name} has masked entries")
    return reals


def as_names(classes: ArrayLike | None, table: object, count: int) -> Names:
    """The names given, else the columns of a data frame, else 0, 1, 2 ..."""
    given = getattr(table, "columns", range(count)) if classes is None else classes
    names = np.asarray(given, dtype=object)
    if names.shape != (count,):
        raise ValueError(f"classes must be a list of {count} names, not {given!r}")
    return tuple(name.item() if isinstance(name, np.generic) else name for name in names)


def choose(choices: type[Choice], value: str, name: str) -> Choice:
    try:
        return choices[value]
    except KeyError:
        raise ValueError(f"{name} must be one of {', '.join(choices.__members__)}, not {value!r}") from None


def positions(values: Any, classes: Sequence[Any], name: str) -> NDArray[np.intp]:
    """Where each value stands among the classes."""
    position = {label: i for i, label in enumerate(classes)}
    if len(position) < len(classes):
        raise ValueError(f"{name} cannot go by name, since several types share one")
    labels = np.asarray(values, dtype=object)
    try:
        return np.array([position[label] for label in labels.flat], np.intp).reshape(labels.shape)
    except KeyError as error:
        raise ValueError(f"{name} holds {error}, which is not among the classes {list(classes)}") from None


def _order(labels: Any, classes: Sequence[Any], name: str) -> NDArray[np.intp]:
    found = positions(list(labels), classes, name)
    if sorted(found) != list(range(len(classes))):
        raise ValueError(f"{name} must name each of the classes {list(classes)} once")
    return np.argsort(found)


def per_class(values: Any, classes: Names, name: str) -> Reals:
    """A list is taken in order; a mapping or a pandas series goes by name."""
    if hasattr(values, "keys"):
        values = np.asarray([value for _, value in values.items()])[_order(values.keys(), classes, name)]
    reals = as_reals(values, name)
    if reals.shape != (len(classes),):
        raise ValueError(f"{name} must have one number for each of {len(classes)} classes, not {values!r}")
    return reals


def per_pair(values: Any, rows: Names, columns: Names, name: str) -> Reals:
    """An array is taken in order; a data frame goes by name."""
    matrix = as_reals(values, name)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be 2-D, but its shape is {matrix.shape}")
    if hasattr(values, "columns"):
        return matrix[np.ix_(_order(values.index, rows, name), _order(values.columns, columns, name))]
    return matrix


def core_prior(classes: Names, prior: PerClass | None, by_size: Mapping[int, PerClass] | None) -> _core.Prior:
    return _core.Prior(
        [] if prior is None else per_class(prior, classes, "prior"),
        {operator.index(n): per_class(p, classes, "prior_by_size") for n, p in (by_size or {}).items()},
    )
