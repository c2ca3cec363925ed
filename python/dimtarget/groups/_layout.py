"""Which objects form a group, and the shape that this gives to results."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._core import groups as _core
from dimtarget.groups._evidence import Evidence


class Layout:
    """One group, a stack of groups of one size, or objects that each carry the name of their group."""

    def __init__(self, evidence: Evidence, group: ArrayLike | None) -> None:
        self._objects = evidence.log_likelihood.shape[:-1]
        self.names: NDArray[Any] | None = None
        self.grouping = _core.Grouping()
        if len(self._objects) == 2:
            if group is not None:
                raise ValueError("group needs (objects, classes) evidence; a 3-D array is grouped already")
            self.names = np.arange(self._objects[0])
            self.grouping = _core.Grouping(self.names.repeat(self._objects[1]), len(self.names))
        elif group is not None:
            self.names, indices = _distinct(np.asarray(group), self._objects)
            self.grouping = _core.Grouping(indices, len(self.names))

    def of_objects(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(self._objects + values.shape[1:])

    def of_groups(self, values: NDArray[Any] | None) -> Any:
        return values[0] if values is not None and self.names is None else values


def _distinct(group: NDArray[Any], shape: tuple[int, ...]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if group.shape != shape:
        raise ValueError(f"group must have the shape {shape}, one entry for each object, not {group.shape}")
    if np.any(group != group):
        raise ValueError("group holds NaN; give an object that stands alone a group of its own")
    return np.unique(group, return_inverse=True)


def require_one_group(evidence: Evidence) -> None:
    if evidence.log_likelihood.ndim != 2:
        raise ValueError("a table of counts describes one group, so the evidence must be (objects, classes)")
