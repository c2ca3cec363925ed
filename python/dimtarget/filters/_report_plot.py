"""The figure of a learned filter's report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter
from numpy.typing import ArrayLike, NDArray


def draw(features: NDArray[np.void], depths: NDArray[np.void], stages: NDArray[np.void]) -> Figure:
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    by_feature, by_depth, by_cost = figure.subplots(1, 3, sharey=True, width_ratios=[3, 2, 3])
    _curve(by_feature, np.arange(len(features)), features, "C0")
    by_feature.set_xticks(range(len(features)), features["feature"], rotation=90)
    by_feature.set(xlabel="Feature added", ylabel="Held-out mean squared error")
    _curve(by_depth, depths["depth"].astype(str), depths, "C1")
    by_depth.set(xlabel="Depth limit of one tree")

    curves = {"Features": features[features["kept"]], "Depth": depths, "Boosted trees": stages}
    for i, (label, table) in enumerate(curves.items()):
        if len(table):
            _curve(by_cost, table["cost"], table, f"C{i}", label)
    by_cost.set(xlabel="Operations per pixel", xscale="log")
    by_cost.legend(loc="lower left")
    if all((table["error"] > 0).all() for table in (features, depths, stages)):
        by_feature.set_yscale("log")
        by_feature.yaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter())
    return figure


def _curve(axes: Axes, x: ArrayLike, table: NDArray[np.void], colour: str, label: str = "") -> None:
    axes.plot(x, table["error"], "o-", color=colour, markerfacecolor="white", label=label)
    axes.plot(np.asarray(x)[table["kept"]], table["error"][table["kept"]], "o", color=colour)
    axes.grid(visible=True, which="both", alpha=0.25)
