"""Frames with their detections marked."""

import functools
from collections import deque
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from dimtarget._confirmation import is_confirmed
from dimtarget._results import Table
from dimtarget._targets import as_targets
from dimtarget.plot._stretch import Picture

DETECTION_COLOUR = (255, 200, 0)
TRUTH_COLOUR = (0, 220, 255)
CONFIRMED_COLOUR = (60, 255, 90)
_TRAIL_COLOUR = (255, 110, 60)
_MIN_PICTURE_SIDE = 1000
_MAX_LABELS = 100  # more would bury the picture
_MAX_LABEL_LENGTH = 40
_CONTRAST_STEP = 0.1  # how far the grey scale moves to each new frame's


def mark(
    image: ArrayLike,
    found: Table,
    *,
    mask: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    labels: Mapping[int, str] | None = None,
    zoom: int | None = None,
) -> Image.Image:
    """Draw a yellow ring around each detection, and label the 100 strongest.

    A row with `Flag.CONFIRMED` gets a bold green box in its place, and always a label with its track's id.

    Parameters
    ----------
    image, mask
        The frame and its ignored pixels, as for `stretch`.
    found
        The frame's table from `detect`.
    truth
        Known targets, as for one frame of `evaluate`; drawn as cyan squares.
    labels
        Text for each track number, such as its class. Other rows are labelled with their scores.
    zoom
        Picture pixels for each image pixel. By default, enough for the longer side to reach 1000.

    Returns
    -------
    An RGB Pillow image: it has `save` and `show`, and a notebook displays it.
    """
    return Marker(trail=0, zoom=zoom).draw(image, found, mask=mask, truth=truth, labels=labels)


class Marker:
    """Marks the frames of one clip in turn, with a trail behind each track and a grey scale that is steady.

    Parameters
    ----------
    trail
        How many earlier frames a trail covers. It joins positions on the sensor, so it includes the
        camera's motion.
    zoom
        Picture pixels for each image pixel; None is as for `mark`.
    """

    def __init__(self, *, trail: int = 30, zoom: int | None = 1) -> None:
        if zoom is not None and zoom < 1:
            raise ValueError(f"zoom must be at least 1, not {zoom}")
        if trail < 0:
            raise ValueError(f"trail must be at least 0, not {trail}")
        self._zoom = zoom
        self._places: deque[dict[int, tuple[float, float]]] = deque(maxlen=trail + 1)
        self._limits: NDArray[np.float64] | None = None

    def draw(
        self,
        image: ArrayLike,
        found: Table,
        *,
        mask: ArrayLike | None = None,
        truth: ArrayLike | None = None,
        labels: Mapping[int, str] | None = None,
    ) -> Image.Image:
        """The next frame, as `mark` draws it. `io.video_writer` takes the result."""
        picture = self._render(Picture.of(image, mask))
        zoom = self._zoom or -(-_MIN_PICTURE_SIDE // max(picture.size))
        picture = ImageOps.scale(picture, zoom, Image.Resampling.NEAREST).convert("RGB")
        draw = ImageDraw.Draw(picture)
        for target in as_targets([] if truth is None else truth):
            reach = max(target["height"], target["width"]) / 2 + 8
            draw.rectangle(_square(_place(target, zoom), reach * zoom), outline=TRUTH_COLOUR)

        found = found[np.lexsort((-found["score"], ~is_confirmed(found)))]
        confirmed = int(is_confirmed(found).sum())
        tracks = track_numbers(found).tolist()
        places = [_place(row, zoom) for row in found]
        radii = (ring_radii(found) * zoom).tolist()
        self._places.append(dict(zip(tracks, places, strict=True)))
        marks, labels = list(zip(tracks, places, radii, strict=True)), labels or {}
        for track, _, radius in marks:
            if track >= 0:
                _draw_trail(draw, [then[track] for then in self._places if track in then], radius)
        for _, place, radius in marks[confirmed:]:
            draw.ellipse(_square(place, radius + 1), outline="black", width=4)
            draw.ellipse(_square(place, radius), outline=DETECTION_COLOUR, width=2)
        for (track, place, radius), row in zip(marks[confirmed:_MAX_LABELS], found[confirmed:], strict=False):
            _draw_label(picture, str(labels.get(track, f"{row['score']:.1f}")), place, radius)
        for track, place, radius in marks[:confirmed]:  # last, so that no other mark covers them
            draw.rectangle(_square(place, radius + 4), outline="black", width=5)
            draw.rectangle(_square(place, radius + 3), outline=CONFIRMED_COLOUR, width=3)
            _draw_label(picture, f"#{track} {labels.get(track, '')}", place, radius, confirmed=True)
        return picture

    def _render(self, picture: Picture) -> Image.Image:
        limits = picture.limits()
        if self._limits is not None:
            change = limits - self._limits
            if np.abs(change).max() < np.ptp(limits) / 2:  # a cut or a new gain is followed at once
                limits = self._limits + _CONTRAST_STEP * change
        self._limits = limits
        return picture.render(limits)


def track_numbers(found: Table) -> NDArray[np.int64]:
    """The `track` column, or -1 for a table without one."""
    return (
        found["track"].astype(np.int64) if "track" in (found.dtype.names or ()) else np.full(len(found), -1)
    )


def ring_radii(found: Table) -> NDArray[np.float64]:
    """In image pixels. At 1.5 widths from its centre a target has faded, so the ring covers none of it."""
    sizes = found["size"] if "size" in (found.dtype.names or ()) else np.zeros(len(found))
    return np.fmax(1.5 * sizes.astype(np.float64), 4) + 3


def _place(target: np.void, zoom: int) -> tuple[float, float]:
    return (float(target["col"]) + 0.5) * zoom - 0.5, (float(target["row"]) + 0.5) * zoom - 0.5


def _square(place: tuple[float, float], half: float) -> tuple[int, int, int, int]:
    x, y = place
    return round(x - half), round(y - half), round(x + half), round(y + half)


def _draw_trail(draw: ImageDraw.ImageDraw, places: list[tuple[float, float]], radius: float) -> None:
    """The path until it enters the ring around its last place."""
    points = np.array(places)
    inside = np.hypot(*(points - points[-1]).T) <= radius
    if (end := inside.argmax()) > 1:
        draw.line(places[:end], _TRAIL_COLOUR, width=2)


def _draw_label(
    picture: Image.Image, text: str, place: tuple[float, float], radius: float, *, confirmed: bool = False
) -> None:
    label = _lettering(" ".join(text.split())[:_MAX_LABEL_LENGTH], confirmed)
    left, _, right, _ = _square(place, radius + 6)
    x = right if right + label.width < picture.width else left - label.width
    y = min(max(round(place[1]) - label.height // 2, 0), picture.height - label.height)
    picture.paste(label, (x, y), label)


@functools.lru_cache(maxsize=2048)  # outlined text costs more than the rest of a mark
def _lettering(text: str, confirmed: bool) -> Image.Image:
    label = Image.new("RGBA", (int(_font().getlength(text)) + 5, 20), CONFIRMED_COLOUR if confirmed else 0)
    colour, outline = ("black", 0) if confirmed else (DETECTION_COLOUR, 2)
    ImageDraw.Draw(label).text(
        (2, 10), text, colour, _font(), "lm", stroke_width=outline, stroke_fill="black"
    )
    return label


@functools.cache
def _font() -> ImageFont.FreeTypeFont:
    import matplotlib  # Pillow's own font has hardly more than ASCII

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 13)
