"""Peak memory of one detection, from Linux's accounts of the process."""

import re
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import dimtarget as dt


def extra_peak_bytes(image: NDArray[Any]) -> int:
    """How far the resident memory rises while `image` is searched on one thread."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = resident_bytes()
    dt.detect(image, threads=1)
    return _status_bytes("VmHWM") - before


def resident_bytes() -> int:
    return _status_bytes("VmRSS")


def _status_bytes(field: str) -> int:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(kibibytes)
