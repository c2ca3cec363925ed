"""Weighting a search by a variance map: the detector sees each pixel in units of its own deviation."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dimtarget import io
from dimtarget._results import Table

_LEVEL_WINDOW = 65  # pixels; wide enough to leave the largest blob whole
_BRIGHT = 8  # deviations; above this, a target's own photon noise may distort its standardised shape
_SAME_PLACE = 1.5  # pixels


def standardised(frame: io.Frame) -> NDArray[np.float32]:
    """(pixels - local level) / deviation. A level left in would take on the pattern of the map."""
    from scipy.ndimage import uniform_filter

    assert frame.variance is not None
    dims = frame.variance.ndim
    pixels = frame.pixels.reshape(*frame.variance.shape, -1).astype(float)
    valid = np.isfinite(pixels) if frame.mask is None else np.isfinite(pixels) & ~frame.mask[..., None]
    weight = np.divide(1, frame.variance[..., None], np.zeros(pixels.shape), where=valid, dtype=float)
    window = (*[_LEVEL_WINDOW] * dims, 1)
    pixels[~valid] = 0
    total, weights = uniform_filter(weight * pixels, window), uniform_filter(weight, window)
    pixels -= np.divide(total, weights, total, where=weights > 0)
    return np.where(valid, pixels * np.sqrt(weight), np.nan).astype(np.float32).reshape(frame.pixels.shape)


def in_image_units(found: Table, frame: io.Frame, search_unweighted: Callable[[], Table]) -> Table:
    """The rows of a standardised frame, with `amplitude` and `flux` in the units of the frame itself."""
    from scipy.spatial import KDTree

    assert frame.variance is not None
    axes = ("plane", "row", "col")[-frame.variance.ndim :]

    def places(rows: Table) -> NDArray[Any]:
        return np.stack([rows[axis] for axis in axes], axis=-1)

    bright = np.flatnonzero(abs(found["amplitude"]) > _BRIGHT)
    deviation = _deviation_around(places(found), frame)
    found["amplitude"] *= deviation
    found["flux"] *= deviation
    if len(bright):
        plain = search_unweighted()
        distance, nearest = KDTree(places(plain)).query(places(found[bright]))
        same = np.asarray(distance) < _SAME_PLACE
        for name in ("amplitude", "flux", "size", "flags"):
            measured = plain[name][np.asarray(nearest)[same]]
            found[name][bright[same]] = measured | found[name][bright[same]] if name == "flags" else measured
    return found


def _deviation_around(places: NDArray[Any], frame: io.Frame) -> NDArray[Any]:
    """The harmonic mean over the nearest pixels, which is how a fit to the standardised frame sees them."""
    assert frame.variance is not None
    steps = np.array(list(product((-1, 0, 1), repeat=frame.variance.ndim)))
    near = (places.round().astype(int)[:, None] + steps).clip(0, np.subtract(frame.variance.shape, 1))
    variance = np.ma.masked_less_equal(np.ma.masked_invalid(frame.variance[tuple(near.T)].astype(float)), 0)
    return np.asarray((1 / (variance**-0.5).mean(axis=0)).filled(np.nan))
