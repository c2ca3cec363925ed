"""Classical detectors and other packages, set up as their users would."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import sep
import trackpy
from numpy.typing import NDArray
from photutils.detection import DAOStarFinder
from scipy import ndimage

Image = NDArray[Any]
Finder = Callable[[Image], NDArray[Any]]  # gives rows of (row, col, score)

_PEAK_WINDOW = 9
_PEAKS_KEPT = 60

cv2.setNumThreads(1)


def top_hat(image: Image) -> Image:
    return _standardised(cv2.morphologyEx(image, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8)))


def multiscale_log(image: Image) -> Image:
    centred = image - image.mean()
    responses = [-(sigma**2) * ndimage.gaussian_laplace(centred, sigma) for sigma in (1.0, 1.6, 2.5)]
    return _standardised(np.max(responses, axis=0))


def ring_cfar(image: Image) -> Image:
    centred = image - image.mean()
    level = _ring_mean(centred, 21, 9)
    variance = np.maximum(_ring_mean(centred**2, 21, 9) - level**2, 0)
    return np.asarray((_smoothed(centred) - level) / np.sqrt(variance + 0.25))


def log_ring_cfar(image: Image) -> Image:
    response = np.negative(cv2.Laplacian(_smoothed(image), -1))
    power = np.maximum(_ring_mean(response * response, 21, 7), 0)
    return np.asarray(response / np.sqrt(power + 0.02))


def mpcm(image: Image) -> Image:
    """Multiscale patch contrast: a cell must outshine both its neighbours in each of four directions."""
    return _standardised(np.max([_patch_contrast(image, cell) for cell in (1, 3, 5, 7)], axis=0))


def sep_significance(image: Image) -> Image:
    background = sep.Background(image, bw=32, bh=32)
    return np.asarray(_smoothed(image - background.back()) / np.maximum(background.rms(), 0.3))


def peak_finder(score: Callable[[Image], Image]) -> Finder:
    """A detector that reports the strongest local maxima of a score map."""

    def find(image: Image) -> NDArray[Any]:
        scores = np.ascontiguousarray(score(image.astype(np.float32)), np.float32)
        rows, cols = np.nonzero(scores >= cv2.dilate(scores, np.ones((_PEAK_WINDOW,) * 2, np.uint8)))
        strongest = np.argsort(-scores[rows, cols])[: 3 * _PEAKS_KEPT]
        rows, cols = rows[strongest], cols[strongest]
        # Every pixel of a plateau is a maximum; keep the first.
        apart = np.maximum(np.abs(rows[:, None] - rows), np.abs(cols[:, None] - cols))
        repeated = np.tril(apart <= _PEAK_WINDOW // 2, -1).any(axis=1)
        peaks: NDArray[Any] = np.column_stack([rows, cols, scores[rows, cols]])[~repeated]
        return peaks[:_PEAKS_KEPT]

    return find


def sep_extract(image: Image) -> object:
    values = image.astype(np.float32)
    background = sep.Background(values)
    sep.set_extract_pixstack(values.size)
    return sep.extract(values - background.back(), 5, err=background.rms(), minarea=3, deblend_cont=1.0)


def trackpy_locate(image: Image) -> object:
    return trackpy.locate(image, 5, minmass=100)


def dao_star_finder(image: Image) -> object:
    values = image.astype(np.float32)
    return DAOStarFinder(threshold=float(values.std()), fwhm=2.0)(values - np.median(values))


def _patch_contrast(image: Image, cell: int) -> Image:
    means = cv2.blur(image, (cell, cell))
    padded = np.pad(means, cell, mode="edge")
    height, width = image.shape

    def excess(down: int, right: int) -> Image:
        top, left = cell * (1 + down), cell * (1 + right)
        return np.asarray(np.maximum(means - padded[top : top + height, left : left + width], 0))

    directions = ((0, 1), (1, 0), (1, 1), (1, -1))
    return np.asarray(np.min([excess(a, b) * excess(-a, -b) for a, b in directions], axis=0))


def _smoothed(image: Image) -> Image:
    return cv2.GaussianBlur(image, (0, 0), 1)


def _ring_mean(image: Image, outer: int, hole: int) -> Image:
    whole, inner = (cv2.boxFilter(image, -1, (side, side), normalize=False) for side in (outer, hole))
    return np.asarray((whole - inner) / (outer**2 - hole**2))


def _standardised(scores: Image) -> Image:
    return np.asarray((scores - scores.mean()) / (scores.std() + 1e-9))


QUALITY_PEERS: dict[str, Finder] = {
    "top-hat": peak_finder(top_hat),
    "multiscale LoG": peak_finder(multiscale_log),
    "ring CFAR": peak_finder(ring_cfar),
    "LoG + ring CFAR": peak_finder(log_ring_cfar),
    "MPCM": peak_finder(mpcm),
    "SEP": peak_finder(sep_significance),
}

SPEED_PEERS: dict[str, Callable[[Image], object]] = {
    "SEP": sep_extract,
    "OpenCV LoG + ring CFAR": peak_finder(log_ring_cfar),
    "trackpy locate": trackpy_locate,
    "photutils DAOStarFinder": dao_star_finder,
}
