"""Figures of what `identify` found."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from dimtarget._arrays import as_values
from dimtarget.fields._hidden import posterior
from dimtarget.fields._identify import Fit, ImageFit

__all__ = ["image_fit", "sequence_fit"]

_MAX_SAMPLES = 2000  # more would run together


def image_fit(fit: ImageFit, *, classes: int = 2) -> Figure:
    """The image, its local correlation along each axis, and its segments."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    grey = np.percentile(fit.image[np.isfinite(fit.image)].astype(float), [0.1, 99.9])
    span = fit.maps.rho.min(), fit.maps.rho.max()
    panels: list[tuple[str, ArrayLike, str, Any]] = [
        ("Image", fit.image, "gray", grey),
        ("Segments, from rough to smooth", fit.segments(classes), "cividis", (0, max(classes - 1, 1))),
        ("Correlation down columns", fit.maps.rho[0], "viridis", span),
        ("Correlation along rows", fit.maps.rho[1], "viridis", span),
    ]
    for place, (title, values, colours, (low, high)) in enumerate(panels, 1):
        axes = figure.add_subplot(2, 2, place, title=title)
        picture = axes.imshow(values, cmap=colours, vmin=low, vmax=high)
        figure.colorbar(picture, shrink=0.8, ticks=range(classes) if place == 2 else None)
    return figure


def sequence_fit(sequence: ArrayLike, fit: Fit) -> Figure:
    """The first 2000 samples, and the MAP of their local correlation with two deviations either side."""
    shown = as_values(sequence, "sequence", 1)[:_MAX_SAMPLES]
    rho, variance = posterior(shown, fit.additive, mean=fit.mean)
    figure = Figure(figsize=(11, 6), layout="constrained")
    top = figure.add_subplot(2, 1, 1, ylabel="Value")
    bottom = figure.add_subplot(2, 1, 2, xlabel="Sample", ylabel="Local correlation", sharex=top)
    top.plot(shown, linewidth=0.6)
    bottom.fill_between(
        np.arange(len(rho)), rho - 2 * np.sqrt(variance), rho + 2 * np.sqrt(variance), alpha=0.3
    )
    bottom.plot(rho, linewidth=0.9)
    return figure
