"""The figure of a comparison of predictors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

from dimtarget.plot import stretch


def draw(
    table: NDArray[np.void], frame: NDArray[np.float64], residuals: dict[str, NDArray[np.float32]]
) -> Figure:
    figure = Figure(figsize=(max(10, 2.6 * (len(table) + 1)), 6.5), layout="constrained")
    halves = figure.add_gridspec(2, 1)
    top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    pictures = top.subplots(1, len(table) + 1)
    pictures[0].imshow(stretch(frame))
    limit = 3 * np.median(table["deviation"])  # one scale for all, so that they compare
    for axes, residual in zip(pictures[1:], residuals.values(), strict=True):
        axes.imshow(residual, cmap="gray", vmin=-limit, vmax=limit)
    for axes, title in zip(pictures, ["Frame", *residuals], strict=True):
        axes.set_title(title, parse_math=False)
        axes.set_axis_off()

    gain, amplitude, tails = bottom.subplots(1, 3)
    _bars(gain, table, "scnr_gain", "SCNR gain (dB)")
    _bars(amplitude, table, "amplitude", "Part of a target that survives")
    _tails(tails, residuals)
    return figure


def _bars(axes: Axes, table: NDArray[np.void], column: str, label: str) -> None:
    places = np.arange(len(table))
    heights = np.where(np.isfinite(table[column]), table[column], 0)
    bars = axes.barh(places, heights, color=[f"C{i}" for i in places])
    axes.bar_label(bars, [f"{value:.2f}" for value in table[column]], padding=2)
    axes.set_yticks(places, table["predictor"], parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.set_xlabel(label)


def _tails(axes: Axes, residuals: dict[str, NDArray[np.float32]]) -> None:
    levels = np.linspace(0, 8, 81)
    for residual in residuals.values():
        values = residual[~np.isnan(residual)].astype(float)
        ordered = np.sort(np.abs(values - values.mean()))
        axes.plot(levels, 1 - np.searchsorted(ordered, levels * values.std()) / ordered.size)
    axes.plot(levels, 2 * stats.norm.sf(levels), "k:", label="Gaussian")
    axes.set(xlabel="Residual, in its deviations", ylabel="Part of the pixels beyond", ylim=(1e-5, 1))
    axes.set_yscale("log")
    axes.legend()
