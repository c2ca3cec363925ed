"""Decoded video frames as arrays, without loss of depth."""

from typing import Any

import numpy as np
from av import VideoFrame
from numpy.typing import NDArray

from dimtarget.io._frame import is_grey


def has_colour(frame: VideoFrame, slack: int = 1) -> bool:
    """`slack` is in 8-bit counts of chroma; conversion from RGB rounds by up to one."""
    if not _has_luma_plane(frame):
        return not is_grey(colour_pixels(frame))
    if frame.format.name.startswith("gray"):
        return False
    neutral = 2 ** (frame.format.components[0].bits - 1)
    reach = slack * max(neutral // 128, 1)
    chroma = _plane(frame, 1), _plane(frame, 2)
    return any(plane.min() < neutral - reach or plane.max() > neutral + reach for plane in chroma)


def transparent_pixels(frame: VideoFrame) -> NDArray[np.bool_] | None:
    """Some recorders leave the alpha channel at 0 throughout, which hides nothing in a player."""
    if not frame.format.name.startswith(("yuva", "gbrap", "rgba", "bgra", "argb", "abgr", "ya")):
        return None
    clear = frame.to_ndarray(format="rgba")[..., 3] == 0
    return clear if clear.any() and not clear.all() else None


def grey_pixels(frame: VideoFrame) -> NDArray[Any]:
    """Luma as it is stored: stretching it to the full range would round some values and clip others."""
    pixels = _plane(frame, 0) if _has_luma_plane(frame) else colour_pixels(frame)[..., 1]
    return pixels.astype(pixels.dtype.newbyteorder("="), order="C")


def colour_pixels(frame: VideoFrame) -> NDArray[Any]:
    if frame.format.name.startswith("gbrp"):  # converting would rescale 10 to 14 bits
        return frame.to_ndarray()
    return frame.to_ndarray(format="rgb48le" if frame.format.components[0].bits > 8 else "rgb24")


def _has_luma_plane(frame: VideoFrame) -> bool:
    return frame.format.name.startswith(("yuv", "gray"))


def _plane(frame: VideoFrame, number: int) -> NDArray[Any]:
    layout, plane = frame.format, frame.planes[number]
    kind = "f" if layout.name.startswith("grayf") else "u"
    dtype = f"{'>' if layout.is_big_endian else '<'}{kind}{(layout.components[number].bits + 7) // 8}"
    return np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1)[:, : plane.width]
