"""Matplotlib figures. It is imported on first use, since marked frames and `--help` do without it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._array_search import score_map, search_array
from dimtarget._options import Options
from dimtarget._results import Table
from dimtarget._resumable import Resumable
from dimtarget.evaluation import Evaluation
from dimtarget.plot._marks import DETECTION_COLOUR, track_numbers
from dimtarget.plot._stretch import Picture, stretch
from dimtarget.predictors import Predictor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_NAMED_TRACKS = 40


def stages(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    **options: Unpack[Options],
) -> "Figure":
    """A 2-D frame, its scores and its detections, side by side.

    It takes the options of `detect`. If `predictor=` is an object, its residual follows the frame.
    """
    if np.ndim(image) != 2:
        raise ValueError(f"stages takes one grey frame, (row, col), not shape {np.shape(image)}")
    found, _ = search_array(image, mask=mask, variance=variance, **options)
    scores = score_map(image, mask=mask, variance=variance, **options)
    frame = stretch(image, mask=mask)
    panels: dict[str, tuple[ArrayLike, dict[str, Any]]] = {"Frame": (frame, {})}
    if isinstance(predictor := options.get("predictor"), Predictor):
        residual = _residual(Picture.of(image, mask), predictor)
        limit = 4 * float(residual.std()) or 1
        scale = {"cmap": "gray", "vmin": -limit, "vmax": limit}
        panels[f"Residual of {type(predictor).__name__}"] = residual, scale
    panels["Scores"] = _widened(scores), {"cmap": "inferno", "vmin": 2, "vmax": 8}
    panels[f"Detections: {len(found)}"] = frame, {}

    height, width = scores.shape
    figure = _figure(3.75 * len(panels), float(np.clip(3.7 * height / width, 1, 8)) + 1.1)
    places = figure.subplots(1, len(panels), sharex=True, sharey=True)
    for axes, (title, (values, scale)) in zip(places, panels.items(), strict=True):
        axes.set(title=title, xticks=[], yticks=[])
        shown = axes.imshow(values, **scale)
        if scale:
            figure.colorbar(shown, axes.inset_axes((0.1, -0.07, 0.8, 0.035)), orientation="horizontal")
    rings = [np.divide(DETECTION_COLOUR, 255)]
    places[-1].scatter(found["col"], found["row"], s=120, facecolors="none", edgecolors=rings)
    places[-1].set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    return figure


def tracks(
    found: Table, *, image: ArrayLike | None = None, labels: Mapping[int, str] | None = None
) -> "Figure":
    """Each track's path on the sensor, with a dot at its end, beside its scores through the clip.

    Parameters
    ----------
    found
        A clip's rows.
    image
        A frame to draw the paths on.
    labels
        Text for each track number. The 40 longest tracks are named.
    """
    from matplotlib.collections import LineCollection

    found = found[track_numbers(found) >= 0]
    found = found[np.lexsort((found["frame"], track_numbers(found)))]
    _, starts = np.unique(track_numbers(found), return_index=True)
    paths = sorted(np.split(found, starts)[1:], key=len, reverse=True)
    colours = [f"C{i}" for i in range(len(paths))]

    figure = _figure(12, 5)
    plane, history = figure.subplots(1, 2)
    if image is not None:
        plane.imshow(stretch(image))
    for axes, x, y in (plane, "col", "row"), (history, "frame", "score"):
        lines = [np.column_stack([path[x], path[y]]) for path in paths]
        axes.add_collection(LineCollection(lines, colors=colours))
        axes.scatter([line[-1, 0] for line in lines], [line[-1, 1] for line in lines], s=14, c=colours)
    for path, colour in zip(paths[:_MAX_NAMED_TRACKS], colours, strict=False):
        end = path[-1]
        text = str((labels or {}).get(int(end["track"]), end["track"]))
        style = {"color": "white", "parse_math": False, "bbox": {"color": colour, "pad": 1}, "size": 9}
        plane.annotate(text, (end["col"], end["row"]), (6, 6), textcoords="offset points", **style)
    plane.set(title=f"Tracks: {len(paths)}", xlabel="Column", ylabel="Row", aspect="equal")
    plane.yaxis.set_inverted(True)
    history.set(title="Scores", xlabel="Frame", ylabel="Score")
    history.set_ylim(bottom=0)
    return figure


def pd_curve(results: Evaluation | Mapping[str, Evaluation]) -> "Figure":
    """Pd against false detections a frame, for one result of `evaluate` or for several by name.

    The axis is linear up to one false detection in all the frames, and logarithmic beyond.
    """
    named = {"": results} if isinstance(results, Evaluation) else results
    if not named:
        raise ValueError("there are no results to draw")
    figure = _figure(7, 4.8)
    axes = figure.subplots()
    for result in named.values():
        curve = result.curve()
        axes.step(np.r_[0, curve["false_per_frame"]], np.r_[0, curve["pd"]], where="post", clip_on=False)
    axes.set_xscale("symlog", linthresh=10 ** np.floor(-np.log10(max(r.frames for r in named.values()))))
    axes.set_xlim(0, max(1, *(result.false_per_frame for result in named.values())))
    axes.set(xlabel="False detections a frame", ylabel="Targets found (%)", ylim=(0, 100))
    axes.grid(alpha=0.3)
    if not isinstance(results, Evaluation):
        for text in axes.legend(axes.lines, named, loc="lower right").get_texts():
            text.set_parse_math(False)
    return figure


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def _widened(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """A one-pixel peak would vanish when a large frame is shrunk to a panel."""
    from scipy import ndimage

    return np.asarray(ndimage.maximum_filter(scores, max(scores.shape) // 200 * 2 + 1))


def _residual(picture: Picture, predictor: Predictor) -> NDArray[np.float32]:
    if isinstance(predictor, Resumable):  # drawing must not teach the caller's own
        predictor = predictor.clone()
    values, ignored = picture.values[..., 0], picture.ignored
    residual = predictor.residual(np.where(ignored, picture.limits().mean(), values))
    return np.where(ignored, np.float32(0), residual)
