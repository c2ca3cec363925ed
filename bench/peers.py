"""Classical detectors and other packages, set up as their users would."""

from collections import deque
from collections.abc import Callable
from functools import cache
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


class MedianDifference:
    """A video pipeline: phase correlation, the frame less the median of 10 before it, LoG + ring CFAR."""

    def __init__(self) -> None:
        self._earlier: deque[Image] = deque(maxlen=10)
        self._find = peak_finder(log_ring_cfar)

    def __call__(self, frame: Image) -> NDArray[Any]:
        image = frame.astype(np.float32)
        background = np.zeros_like(image)
        if self._earlier:
            shift = _phase_shift(self._earlier[-1], image)
            self._earlier.extend(
                [_moved(self._earlier.popleft(), shift, image, cv2.INTER_CUBIC) for _ in list(self._earlier)]
            )
            background = np.median(self._earlier, axis=0)
        self._earlier.append(image)
        return self._find(image - background)


class RunningDifference:
    """A quicker one: registration at half size, and a running mean."""

    def __init__(self) -> None:
        self._last: tuple[Image, Image] | None = None
        self._find = peak_finder(log_ring_cfar)

    def __call__(self, frame: Image) -> NDArray[Any]:
        image = frame.astype(np.float32)
        half = cv2.pyrDown(image)
        last_half, mean = self._last or (half, image)
        mean = _moved(mean, 2 * _phase_shift(last_half, half), image, cv2.INTER_LINEAR)
        self._last = half, cv2.addWeighted(mean, 0.85, image, 0.15, 0)
        return self._find(image - mean)


def global_rx(cube: Image) -> Image:
    """The Reed-Xiaoli anomaly map."""
    pixels = cube.reshape(-1, cube.shape[-1]) - cube.mean(axis=(0, 1), dtype=float)
    precision = np.linalg.pinv(pixels.T @ pixels / len(pixels), hermitian=True)
    return np.asarray(np.einsum("ij,ij->i", pixels @ precision, pixels).reshape(cube.shape[:2]))


@cache
def _window(rows: int, cols: int) -> Image:
    return cv2.createHanningWindow((cols, rows), cv2.CV_32F)


def _phase_shift(before: Image, now: Image) -> Image:
    return np.array(
        cv2.phaseCorrelate(before.copy(), now.copy(), _window(*now.shape))[0]
    )  # it changes its inputs


def _moved(image: Image, shift: Image, filler: Image, interpolation: int) -> Image:
    matrix = np.column_stack([np.eye(2), shift])
    return cv2.warpAffine(
        image, matrix, image.shape[::-1], filler.copy(), interpolation, cv2.BORDER_TRANSPARENT
    )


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
