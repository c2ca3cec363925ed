"""Widening a structured table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def add_columns(table: NDArray[np.void], columns: Mapping[str, NDArray[Any]]) -> NDArray[np.void]:
    """A copy of `table` with these columns added, or replaced where it has them."""
    columns = {**{name: table[name] for name in table.dtype.names or ()}, **columns}
    wider = np.empty(len(table), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        wider[name] = column
    return wider
