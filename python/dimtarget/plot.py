"""Pictures of frames with their detections marked."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from dimtarget._targets import as_targets

__all__ = ["mark", "stretch"]

_DETECTION_COLOUR = (255, 200, 0)
_TRUTH_COLOUR = (0, 220, 255)
_IGNORED_COLOUR = (40, 40, 110)
_CLIPPED_PERCENT = 0.1
_MIN_PICTURE_SIDE = 1000
_MAX_LABELS = 100  # more would bury the picture


def stretch(image: ArrayLike, *, mask: ArrayLike | None = None) -> NDArray[np.uint8]:
    """Map a (row, col) or (row, col, channel) image of any depth to RGB for display.

    The 0.1st to 99.9th percentiles span black to white, so that a hot pixel does not flatten the rest.
    Three channels show as colour, any other number as their mean. Masked and non-finite pixels do not
    count, and show dark blue.
    """
    values, ignored = _channels_and_mask(image, mask)
    if ignored.all():
        return np.full((*ignored.shape, 3), _IGNORED_COLOUR, np.uint8)
    valid = values[~ignored]
    low, high = np.percentile(valid, [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT])
    if low == high:  # a flat field with a few points on it
        low, high = valid.min(), valid.max()
    values -= low
    values *= 255 / ((high - low) or 1)
    levels = values.clip(0, 255, out=values).round(out=values).astype(np.uint8)
    return np.where(ignored[..., None], np.array(_IGNORED_COLOUR, np.uint8), levels)


def mark(
    image: ArrayLike,
    found: NDArray[np.void],
    *,
    mask: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    zoom: int | None = None,
) -> Image.Image:
    """Draw a yellow ring around each detection, and the scores of the 100 strongest.

    Parameters
    ----------
    image, mask
        The frame and its ignored pixels, as for `stretch`.
    found
        The frame's table from `detect`.
    truth
        Known targets, as for one frame of `evaluate`; drawn as cyan squares.
    zoom
        Picture pixels for each image pixel. By default, enough for the longer side to reach 1000.

    Returns
    -------
    A Pillow image: it has `save` and `show`, and a notebook displays it.
    """
    picture = Image.fromarray(stretch(image, mask=mask))
    if zoom is None:
        zoom = -(-_MIN_PICTURE_SIDE // max(picture.size))
    if zoom < 1:
        raise ValueError(f"zoom must be at least 1, not {zoom}")
    picture = picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.NEAREST)
    draw = ImageDraw.Draw(picture)

    for target in as_targets([] if truth is None else truth):
        reach = max(target["height"], target["width"]) / 2 + 8
        draw.rectangle(_square(target, reach, zoom), outline=_TRUTH_COLOUR)

    font = ImageFont.load_default(14)
    for rank, detection in enumerate(found[np.argsort(-found["score"], kind="stable")]):
        # At 1.5 widths from its centre a target has faded, so the ring covers none of it.
        left, top, right, bottom = _square(detection, np.fmax(1.5 * detection["size"], 4) + 3, zoom)
        draw.ellipse((left - 1, top - 1, right + 1, bottom + 1), outline="black", width=4)
        draw.ellipse((left, top, right, bottom), outline=_DETECTION_COLOUR, width=2)
        if rank < _MAX_LABELS:
            label = f"{detection['score']:.1f}"
            width = font.getlength(label)
            x = right + 8 if right + 8 + width < picture.width else left - 8 - width
            y = min(max((top + bottom) / 2, 8), picture.height - 8)
            draw.text((x, y), label, _DETECTION_COLOUR, font, "lm", stroke_width=2, stroke_fill="black")
    return picture


def _channels_and_mask(
    image: ArrayLike, mask: ArrayLike | None
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """A copy of the image with one or three channels and zeros where it is ignored, and those places."""
    values = np.array(image, np.float64)
    if values.ndim not in (2, 3) or values.size == 0:
        raise ValueError(f"image must be (row, col) or (row, col, channel), not shape {values.shape}")
    invalid = ~np.isfinite(values) | np.ma.getmask(image)
    ignored = np.asarray(np.atleast_3d(invalid).any(axis=-1))
    if mask is not None:
        if np.shape(mask) != ignored.shape:
            raise ValueError(f"mask has shape {np.shape(mask)}, but the image has {ignored.shape}")
        ignored |= np.asarray(mask, bool)
    values = np.atleast_3d(values)
    values[ignored] = 0
    return values if values.shape[-1] in (1, 3) else values.mean(axis=-1, keepdims=True), ignored


def _square(target: np.void, reach: float, zoom: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, in picture pixels, of the square that reaches so far from a target."""
    x, y = ((float(target[axis]) + 0.5) * zoom - 0.5 for axis in ("col", "row"))
    half = float(reach) * zoom
    return round(x - half), round(y - half), round(x + half), round(y + half)
