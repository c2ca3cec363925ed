"""The clip of `dimtarget demo`, its search and its picture."""

from dataclasses import dataclass

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from dimtarget._detect import detect
from dimtarget._results import Table
from dimtarget.evaluation import Evaluation, evaluate
from dimtarget.fields import Clip, Scene, Target
from dimtarget.plot._marks import DETECTION_COLOUR, TRUTH_COLOUR, Marker
from dimtarget.plot._stretch import Picture

__all__ = ["FAINT", "Demo", "picture", "search"]

FAINT = 0  # the track of the target that no frame reveals
PFA = 1e-6
_FRAMES = 80
_CHIP_REACH = 12
_PAN = (0, 0.7)
# In counts, over noise of deviation 4. The paths stay in view and apart.
_TARGETS = [
    Target(amplitude=8, position=(215, 190), velocity=(-0.5, 1.9)),
    Target(amplitude=150, position=(50, 110), velocity=(0.5, 1.6)),
    Target(amplitude=120, position=(70, 500), velocity=(0.4, -0.5), sway=1.5, flicker=0.2),
    Target(amplitude=160, position=(330, 120), velocity=(-0.3, 1.8), size=3),
    Target(amplitude=140, position=(265, 470), speed=0),
]


@dataclass(frozen=True, eq=False)
class Demo:
    """A clip, the stream's rows, and how the stream and the frames taken alone did."""

    clip: Clip
    found: Table
    expected_false: float
    stream: Evaluation
    stills: Evaluation

    def frames_found(self, result: Evaluation) -> NDArray[np.intp]:
        """For each target, the number of frames in which it was reported."""
        return np.bincount(self.clip.truth["track"][result.target_scores > 0], minlength=len(_TARGETS))


def search(seed: int) -> Demo:
    """Simulate the clip, and search it as a stream and frame by frame."""
    clip = Scene((400, 560), targets=_TARGETS, pan=_PAN, jitter=0.3, seed=seed).clip(_FRAMES)
    truth = [clip.truth[clip.truth["frame"] == frame] for frame in range(_FRAMES)]
    found, summary = detect(clip.images, pfa=PFA, return_summary=True)
    stills = [detect(image, pfa=PFA) for image in clip.images]
    return Demo(clip, found, summary.expected_false, evaluate(found, truth), evaluate(stills, truth))


def picture(demo: Demo) -> Image.Image:
    """The last frame with its trails, beside the faint target's pixels and scores."""
    with style.context(["default", "dark_background", {"font.size": 10, "axes.titlesize": 10.5}]):
        figure = Figure(figsize=(11, 5.3), dpi=100, facecolor="#0f1217")
        figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.08)
        axes = figure.subplot_mosaic("ABC;ADD", width_ratios=(4, 1, 1), height_ratios=(1, 1.1))
        _draw_frame(axes["A"], demo)
        _draw_chips(axes["B"], axes["C"], demo.clip)
        _draw_scores(axes["D"], demo)
        canvas = FigureCanvasAgg(figure)
        pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def _draw_frame(axes: Axes, demo: Demo) -> None:
    marker = Marker(trail=_FRAMES)
    for frame, image in enumerate(demo.clip.images):
        marked = marker.draw(image, demo.found[demo.found["frame"] == frame])
    axes.imshow(marked, interpolation="bilinear")
    axes.set_title(f"The last of {_FRAMES} frames from a panning camera, with scores and trails")
    axes.set_axis_off()
    axes.set_anchor("N")
    end = demo.clip.truth[demo.clip.truth["track"] == FAINT][-1]
    colour = np.divide(TRUTH_COLOUR, 255)
    axes.annotate(
        "The faint target",
        (end["col"], end["row"]),
        (0, 42),
        textcoords="offset points",
        ha="center",
        color=colour,
        bbox={"color": "black", "alpha": 0.7, "pad": 3},
        arrowprops={"arrowstyle": "->", "color": colour, "shrinkB": 12},
    )


def _draw_chips(single: Axes, averaged: Axes, clip: Clip) -> None:
    path = clip.truth[clip.truth["track"] == FAINT]
    chips = np.array(
        [
            Picture.of(clip.images[at["frame"]]).around(at["row"], at["col"], _CHIP_REACH).values[..., 0]
            for at in path
        ]
    )
    chips -= ndimage.gaussian_filter(chips, (0, 2, 2))  # or the clouds would take up the grey scale
    panels = {
        "The faint target\nin one frame": (single, chips[-1]),
        f"{len(chips)} frames, averaged\nalong its true path": (averaged, chips.mean(axis=0)),
    }
    for title, (axes, chip) in panels.items():
        axes.imshow(chip, cmap="gray")
        axes.set_title(title)
        axes.set_axis_off()


def _draw_scores(axes: Axes, demo: Demo) -> None:
    faint = demo.clip.truth["track"] == FAINT
    threshold = -np.log10(PFA)
    for name, result, colour in (
        ("As a stream", demo.stream, DETECTION_COLOUR),
        ("Each frame alone", demo.stills, TRUTH_COLOUR),
    ):
        label = f"{name}: found in {demo.frames_found(result)[FAINT]} frames"
        axes.plot(
            demo.clip.truth["frame"][faint],
            result.target_scores[faint],
            ".",
            color=np.divide(colour, 255),
            label=label,
        )
    axes.axhline(threshold, color="grey", linestyle="--", label="Threshold")
    axes.set(title="The faint target's score", xlabel="Frame", xlim=(0, _FRAMES), facecolor="none")
    axes.set_ylim(0, 1.55 * axes.get_ylim()[1])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
