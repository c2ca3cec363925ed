"""What a table's rows cannot tell of its clips: their length, size and rate."""

import math
from collections import Counter
from typing import Any, NamedTuple

from dimtarget import io
from dimtarget.batch._search import FrameResult


class ClipFacts(NamedTuple):
    """`valid_pixels` is the mean over the frames. `frame_rate` is None if the frames have no times."""

    frames: int
    valid_pixels: float
    frame_rate: float | None


class ClipRecord:
    """Gathers the facts of each clip, frame by frame."""

    def __init__(self) -> None:
        self._frames: Counter[str] = Counter()
        self._pixels: Counter[str] = Counter()
        self._rates: dict[str, float | None] = {}

    def add(self, name: str, result: FrameResult) -> None:
        if result.is_clip:
            self.count(name, result.summary.valid_pixels, result.frame_rate)

    def count(self, name: str, valid_pixels: int, frame_rate: float | None) -> None:
        self._frames[name] += 1
        self._pixels[name] += valid_pixels
        self._rates[name] = frame_rate

    def facts(self) -> dict[str, ClipFacts]:
        return {x: ClipFacts(n, self._pixels[x] / n, self._rates[x]) for x, n in self._frames.items()}

    def as_options(self) -> dict[str, Any]:
        """For a table's metadata. Its options are free in form, so every version can read the file."""
        clips = {name: facts._asdict() for name, facts in self.facts().items()}
        return {"clips": clips} if clips else {}


def recorded_clips(table: io.StrPath, metadata: io.Metadata) -> dict[str, ClipFacts]:
    """What `ClipRecord.as_options` put beside a table; nothing for a table of an earlier version."""
    try:
        clips = {name: ClipFacts(**facts) for name, facts in metadata.options.get("clips", {}).items()}
        if all(
            isinstance(frames, int) and frames > 0 and 0 <= pixels < math.inf and 0 < (rate or 1) < math.inf
            for frames, pixels, rate in clips.values()
        ):
            return clips
    except (TypeError, AttributeError):
        pass
    raise ValueError(f"{io.metadata_path(table)} has a damaged record of its clips; delete it to do without")
