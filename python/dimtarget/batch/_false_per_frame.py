"""`false_per_frame` as the `pfa` that the core takes."""

from typing import Any

from dimtarget import io
from dimtarget.batch._reading import valid_pixels


def with_pfa(options: dict[str, Any], frame: io.Frame, dims: int) -> dict[str, Any]:
    if (budget := options.get("false_per_frame")) is None:
        return options
    if options.get("pfa") is not None:
        raise ValueError("give pfa or false_per_frame, not both")
    valid = valid_pixels(frame, dims)
    pixels = int(valid.sum()) or valid.size
    if not 0 < budget < pixels:
        raise ValueError(f"the false count a frame must be above 0 and below the {pixels:,} valid pixels")
    return options | {"pfa": budget / pixels, "false_per_frame": None}
