"""The plot of an experiment's table."""

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from dimtarget.experiments._file import STUDIES, Experiment

_MAX_SERIES = 20


@rc_context({"text.parse_math": False})  # names stay text
def draw(experiment: Experiment, table: NDArray[np.void]) -> Figure:
    measures = STUDIES[experiment.study].measures
    across, *others = experiment.grid or ["method"]
    names = np.array([", ".join([row["method"], *(f"{key} {row[key]}" for key in others)]) for row in table])
    series = list(dict.fromkeys(names.tolist()))
    shown = series[:_MAX_SERIES]

    figure = Figure(figsize=(4.4 * len(measures) + 3, 4.4), layout="constrained")
    figure.suptitle(
        experiment.title + (f" ({len(shown)} of {len(series)} series)" if series != shown else "")
    )
    panels = figure.subplots(1, len(measures), squeeze=False)[0]
    for axes, (measure, label) in zip(panels, measures.items(), strict=True):
        rows = [table[(table["measure"] == measure) & (names == name)] for name in shown]
        _draw_panel(axes, rows, across, table[across])
        axes.set(xlabel=across, ylabel=label)
        axes.grid(alpha=0.3)
    figure.legend(panels[0].containers, shown, loc="outside right center", frameon=False)
    return figure


def _draw_panel(axes: Axes, series: list[NDArray[np.void]], across: str, values: NDArray[np.generic]) -> None:
    """Lines along a number, or points side by side at each name."""
    is_numeric = values.dtype.kind in "if"
    ticks = list(dict.fromkeys(values.tolist()))
    for index, unsorted in enumerate(series):
        rows = np.sort(unsorted, order=across)
        shift = 0 if across == "method" else 0.6 * ((index + 0.5) / len(series) - 0.5)
        x = rows[across] if is_numeric else [ticks.index(value) + shift for value in rows[across].tolist()]
        style = "os"[index // 10] + "-" * is_numeric
        axes.errorbar(x, rows["mean"], rows["high"] - rows["mean"], fmt=style, capsize=3, markersize=4)
    if not is_numeric:
        axes.set_xticks(range(len(ticks)), map(str, ticks))
        axes.set_xlim(-0.5, len(ticks) - 0.5)
    elif min(ticks) > 0 and max(ticks) >= 30 * min(ticks):
        axes.set_xscale("log")
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
