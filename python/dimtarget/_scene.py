"""The demo's scene: faint points among clouds, as a 16-bit thermal camera might see them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SHAPE = (512, 640)
_CELL = 128  # each square of this side holds one target
_LEVEL = 7000.0
_NOISE = 4.0
_PEAKS = (15.0, 28.0)  # in noise deviations
_SIGMAS = (0.8, 1.2)
_CLOUD_BLUR = 2.0  # pixels; finer cloud detail would itself be a field of small targets


class Scene(NamedTuple):
    image: NDArray[np.uint16]
    truth: NDArray[np.float64]  # rows of (row, col, height, width)


def simulate(seed: int) -> Scene:
    """The same seed gives the same scene."""
    rng = np.random.default_rng(seed)
    rows, cols = np.ogrid[: _SHAPE[0], : _SHAPE[1]]
    cover = 0.5 + 0.5 * np.tanh(2 * _fractal(rng, slope=2.1))
    clouds = cover * (45 + 10 * _fractal(rng, slope=1.7))
    image = clouds + 25 * rows / _SHAPE[0] + rng.standard_normal(_SHAPE)

    corners = np.mgrid[: _SHAPE[0] : _CELL, : _SHAPE[1] : _CELL].reshape(2, -1).T
    centres = corners + rng.uniform(20, _CELL - 20, corners.shape)
    for row, col in centres:
        peak, sigma = rng.uniform(*_PEAKS), rng.uniform(*_SIGMAS)
        image += peak * np.exp(-((rows - row) ** 2 + (cols - col) ** 2) / (2 * sigma**2))
    boxes = np.hstack([centres, np.full_like(centres, 3)])
    return Scene(np.round(_LEVEL + _NOISE * image).astype(np.uint16), boxes)


def _fractal(rng: np.random.Generator, slope: float) -> NDArray[np.float64]:
    """A field of unit deviation whose amplitude spectrum falls as frequency ** -slope."""
    # Weighting one axis draws the clouds out sideways.
    frequency = np.hypot(np.fft.fftfreq(_SHAPE[0])[:, None], 1.6 * np.fft.rfftfreq(_SHAPE[1]))
    spectrum = np.fft.rfft2(rng.standard_normal(_SHAPE)) * np.hypot(frequency, 0.006) ** -slope
    spectrum *= np.exp(-2 * (np.pi * _CLOUD_BLUR * frequency) ** 2)
    field: NDArray[np.float64] = np.fft.irfft2(spectrum, _SHAPE)
    field -= field.mean()
    field /= field.std()
    return field
