"""The value that a file stores where it has no measurement."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget.io._frame import Frame


def holds_value(samples: NDArray[Any], value: float) -> NDArray[np.bool_]:
    """Where the samples are `value`, which a header gives as text."""
    if samples.dtype.kind != "f":
        return np.asarray(samples == value)
    if np.isnan(value):
        return np.asarray(np.isnan(samples))
    largest = float(np.finfo(samples.dtype).max)
    if abs(abs(value) / largest - 1) < 1e-5:  # the usual choice, and often printed with six digits
        return np.asarray(np.sign(value) * samples >= largest * (1 - 2e-5))
    with np.errstate(over="ignore"):
        return np.asarray(samples == samples.dtype.type(value))


def without_missing(frame: Frame, missing: NDArray[np.bool_], bad_bands: ArrayLike = False) -> Frame:
    """Mask the pixels that lack a sample, unless its whole band is bad: such a band becomes NaN.

    A band that most pixels lack counts as bad, or it would mask the picture.
    """
    missing = np.atleast_3d(missing)
    bad = np.broadcast_to(np.asarray(bad_bands, bool), missing.shape[-1:])
    if missing.any():
        measured = ~missing[..., ~bad].all(axis=-1)
        sparse = missing[measured].sum(axis=0) > measured.sum() / 2
        bad = bad if (bad | sparse).all() else bad | sparse
        frame = frame.masked(np.asarray(missing[..., ~bad].any(axis=-1)))
    if not bad.any():
        return frame
    pixels = frame.pixels.astype(np.result_type(frame.pixels, np.float32))  # exact for 16 bits
    pixels[..., bad] = np.nan
    return replace(frame, pixels=pixels)
