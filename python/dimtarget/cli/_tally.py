"""The closing summary of `dimtarget detect`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from dimtarget.batch import FrameResult
from dimtarget.cli._messages import count

_NAMES_SHOWN = 3


class _Names:
    """Counts frames, and keeps the names of the first few."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self.count = 0

    def add(self, name: str) -> None:
        self.count += 1
        if self.count <= _NAMES_SHOWN:
            self._first.append(name)

    def __str__(self) -> str:
        rest = self.count - len(self._first)
        return ", ".join(self._first) + (f" and {rest:,} more" if rest else "")


class Tally:
    """Adds up the results of frames, in bounded memory."""

    def __init__(self, alarms_per_hour: float | None) -> None:
        self.frames = 0
        self._alarms, self._alarms_per_hour = 0, alarms_per_hour
        self._detections = 0
        self._valid_pixels = 0
        self._expected_false = 0.0
        self._backgrounds: Counter[str] = Counter()
        self._crowded = _Names()
        self._blank: defaultdict[str, _Names] = defaultdict(_Names)

    def add(self, path: Path, result: FrameResult) -> None:
        summary = result.summary
        name = path.name + (f" frame {result.number}" if result.number or result.is_clip else "")
        self.frames += 1
        self._detections += len(result.found)
        self._valid_pixels += summary.valid_pixels
        self._expected_false += summary.expected_false
        self._backgrounds[summary.background] += 1
        if summary.crowded:
            self._crowded.add(name)
        if summary.reason:
            self._blank[summary.reason].add(name)

    def add_alarm(self, event: Mapping[str, object]) -> None:
        self._alarms += event["event"] == "confirmed"

    def lines(self) -> Iterator[str]:
        yield f"{count(self._detections, 'detection')} in {count(self.frames, 'frame')}."
        if self._alarms_per_hour:
            yield f"{count(self._alarms, 'alarm')}, with {self._alarms_per_hour:g} false an hour allowed."
        if self._valid_pixels:
            yield (
                f"Expected false: {self._expected_false:.3g}, from {self._valid_pixels:,} valid pixels at "
                f"pfa {self._expected_false / self._valid_pixels:.3g} (false detections per pixel and frame)."
            )
            backgrounds = (f"{name} in {count(n, 'frame')}" for name, n in self._backgrounds.most_common())
            yield f"Background: {', '.join(backgrounds)}."
        for reason, names in self._blank.items():
            yield f"No rows from {names}: {reason}"
        if self._crowded.count:
            yield f"Crowded: {self._crowded}. Some rows may be blends of several targets."
