"""The table of a frame's true targets: a box and a centroid for each."""

import numpy as np
from numpy.lib import recfunctions
from numpy.typing import ArrayLike, NDArray

BOX_COLUMNS = ("row", "col", "height", "width")
TARGET_DTYPE = np.dtype([(name, np.float64) for name in (*BOX_COLUMNS, "centroid_row", "centroid_col")])


def as_targets(truth: ArrayLike) -> NDArray[np.void]:
    """Take one frame's truth as a table of targets, a boolean mask or boxes."""
    array = np.asarray(truth)
    if array.dtype == TARGET_DTYPE and array.ndim == 1:
        return array
    if array.dtype == bool and array.ndim == 2:
        return targets_from_mask(array)
    return targets_from_boxes(array)


def targets_from_boxes(boxes: ArrayLike) -> NDArray[np.void]:
    """Targets from rows of (row, col, height, width). A box's centre stands for the centroid."""
    array = np.asarray(boxes)
    if array.dtype.names:
        array = np.stack([array[name] for name in BOX_COLUMNS], axis=-1)
    if array.size == 0:
        return np.empty(0, TARGET_DTYPE)
    if array.ndim != 2 or array.shape[1] != 4:
        raise ValueError(
            "a frame's truth must be rows of (row, col, height, width) or a boolean mask such as "
            f"`mask > 0`, not {array.dtype} of shape {array.shape}"
        )
    if not np.isfinite(array).all() or (array[:, 2:] <= 0).any():
        raise ValueError("truth boxes must be finite, with a positive height and width")
    return recfunctions.unstructured_to_structured(np.hstack([array, array[:, :2]]), TARGET_DTYPE)


def targets_from_mask(mask: NDArray[np.bool_]) -> NDArray[np.void]:
    """One target for each 8-connected region of True."""
    from scipy import ndimage  # slow to import, and boxes do without it

    labels, _ = ndimage.label(mask, structure=np.ones((3, 3), bool))
    targets = []
    for rows, cols in ndimage.value_indices(labels, ignore_value=0).values():
        centre = (rows.min() + rows.max()) / 2, (cols.min() + cols.max()) / 2
        targets.append((*centre, np.ptp(rows) + 1, np.ptp(cols) + 1, rows.mean(), cols.mean()))
    return np.array(targets, TARGET_DTYPE)
