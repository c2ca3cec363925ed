"""Predictors side by side on a user's frames."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from dimtarget._examples import Images, each_masked
from dimtarget.diagnostics._contrast import background_suppression, scnr_gain
from dimtarget.diagnostics._residual_tests import Outcome, friedman, jarque_bera, kendall, whiteness
from dimtarget.diagnostics._values import as_values
from dimtarget.predictors import Predictor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TESTS = (kendall, friedman, jarque_bera, whiteness)
_COLUMNS = ["deviation", "suppression", "scnr_gain", "amplitude", *(test.__name__ for test in _TESTS)]
_CELL = 32  # each target is planted in a square of its own, which holds its background too
_MOST_TARGETS = 64
_CONTRAST = 10  # of a planted target, in local deviations
_PATCH = 100


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`. Print it, or call `plot`.

    Attributes
    ----------
    table
        A structured array with a row for each `predictor`. Each figure is the median over the frames:
        `deviation` of the residual, in the frames' units; background `suppression` and `scnr_gain`, in dB;
        `amplitude`, the part of a target that survives; and the statistics `kendall`, `friedman`,
        `jarque_bera` and `whiteness` of the residual's central 100x100 pixels, NaN if those are flat.
    frame, residuals
        The last frame, and what each predictor left of it.
    """

    table: NDArray[np.void]
    frame: NDArray[np.float64]
    residuals: dict[str, NDArray[np.float32]]

    def __str__(self) -> str:
        width = max(map(len, ["predictor", *self.residuals]))
        lines = ["predictor".ljust(width) + "".join(f"{column:>13}" for column in _COLUMNS)]
        for row in self.table:
            lines.append(
                row["predictor"].ljust(width) + "".join(f"{row[column]:13.4g}" for column in _COLUMNS)
            )
        return "\n".join(lines)

    def plot(self) -> "Figure":
        """The last frame and its residuals, above the gains and the residuals' tails; a Matplotlib figure."""
        from dimtarget.diagnostics._figure import draw

        return draw(self.table, self.frame, self.residuals)


def compare(
    predictors: Mapping[str, Predictor] | Iterable[Predictor],
    frames: Images,
    *,
    mask: Images | None = None,
    size: int = 1,
    threads: int | None = None,
) -> Comparison:
    """Run each predictor over the frames, as they are and with targets planted, and measure what it leaves.

    Parameters
    ----------
    predictors
        By name, or in a list. They are copied, so an adaptive one learns through the frames but is left
        as it was.
    frames, mask
        One frame or many, as for `filters.learn`, of at least 32x32 pixels. Judge a trained predictor on
        frames that it was not trained on.
    size
        The side of the planted square targets, from 1 to 9 pixels.
    """
    if size not in range(1, 10):
        raise ValueError(f"size must be from 1 to 9, not {size}")
    trials = {name: _Trial(predictor) for name, predictor in _by_name(predictors).items()}
    random = np.random.default_rng(0)
    scene = None
    for frame in each_masked(frames, mask, "frame"):
        next_scene = _Scene(as_values(frame, "frame"), size, random)
        if next_scene.cells:
            scene = next_scene
        for trial in trials.values():
            trial.run(next_scene, threads)
    if scene is None:
        raise ValueError(f"no frame has a {_CELL}x{_CELL} square that varies and has no ignored pixel")
    dtype = [("predictor", f"U{max(map(len, trials))}"), *((column, "f8") for column in _COLUMNS)]
    table = np.array([(name, *trial.medians()) for name, trial in trials.items()], dtype)
    return Comparison(table, scene.frame, {name: trial.residual for name, trial in trials.items()})


def _by_name(predictors: Mapping[str, Predictor] | Iterable[Predictor]) -> dict[str, Predictor]:
    if isinstance(predictors, Mapping):
        named = {str(name): predictor for name, predictor in predictors.items()}
    else:
        named = {f"{i} {type(predictor).__name__}": predictor for i, predictor in enumerate(predictors, 1)}
    if not named:
        raise ValueError("there are no predictors to compare")
    for name, predictor in named.items():
        if not isinstance(predictor, Predictor):
            raise TypeError(f"{name!r} must be an object from dimtarget.predictors, not {predictor!r}")
    return named


class _Scene:
    """A frame with its gaps filled, and a copy with a target in each of some random cells."""

    def __init__(self, frame: NDArray[np.float64], size: int, random: np.random.Generator) -> None:
        self.frame = frame
        self.size = size
        self.gaps = np.isnan(frame)
        self.filled = frame
        if self.gaps.any():
            nearest = ndimage.distance_transform_edt(self.gaps, return_distances=False, return_indices=True)
            self.filled = np.nan_to_num(frame[tuple(np.asarray(nearest))])
        self.planted = self.filled.copy()
        # The targets move from frame to frame, or a predictor with a memory would take them for clutter.
        first = random.integers(_CELL // 2 - 4, _CELL // 2 + 4, 2) - size // 2
        self.target = tuple(slice(at, at + size) for at in first)
        self.centre = (first[0] + (size - 1) / 2, first[1] + (size - 1) / 2)

        corners = np.argwhere(np.ones([length // _CELL for length in frame.shape])) * _CELL
        cells = (np.s_[row : row + _CELL, col : col + _CELL] for row, col in random.permutation(corners))
        self.cells = [cell for cell in cells if self._is_usable(frame[cell])][:_MOST_TARGETS]
        for cell in self.cells:
            self.planted[cell][self.target] += _CONTRAST * frame[cell].std()

    def _is_usable(self, cell: NDArray[np.float64]) -> bool:
        """Whether it has no gap, and the target's background varies."""
        rows, cols = self.target
        above = cell[rows.start - 8 : rows.start - 3, cols.start - 8 : cols.stop + 8]
        return bool(not np.isnan(cell).any() and np.ptp(above) > 0)


class _Trial:
    """Two copies of a predictor: one for the frames as they are, and one for those with targets."""

    def __init__(self, predictor: Predictor) -> None:
        self._plain, self._planted = (Predictor(predictor._core.clone()) for _ in range(2))
        self._rows: list[list[float]] = []
        self.residual = np.empty((0, 0), np.float32)

    def run(self, scene: _Scene, threads: int | None) -> None:
        residual = self._plain.residual(scene.filled, threads=threads)
        with_targets = self._planted.residual(scene.planted, threads=threads)
        if not scene.cells:
            return
        residual[scene.gaps] = np.nan
        self.residual = residual
        added, survived = scene.planted - scene.filled, with_targets - residual
        gains = [
            _or_nan(partial(scnr_gain, scene.planted[c], with_targets[c], scene.centre, size=scene.size))
            for c in scene.cells
        ]
        amplitudes = [survived[c][scene.target].sum() / added[c].sum() for c in scene.cells]
        top, left = (max(length - _PATCH, 0) // 2 for length in residual.shape)
        patch = residual[top : top + _PATCH, left : left + _PATCH]
        self._rows.append(
            [
                float(np.nanstd(residual, dtype=np.float64)),
                background_suppression(scene.frame, residual),
                _median(gains),
                _median(amplitudes),
                *(_or_nan(partial(_statistic, test, patch)) for test in _TESTS),
            ]
        )

    def medians(self) -> list[float]:
        return [_median(column) for column in zip(*self._rows, strict=True)]


def _statistic(test: Callable[[NDArray[np.float32]], Outcome], patch: NDArray[np.float32]) -> float:
    return test(patch).statistic


def _or_nan(measure: Callable[[], float]) -> float:
    """A residual can be flat, as when a predictor with a memory sees its first frame."""
    try:
        return measure()
    except ValueError:
        return np.nan


def _median(values: Iterable[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.median(known)) if known else np.nan
