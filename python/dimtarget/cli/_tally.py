"""The closing summary of `dimtarget detect`."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from dimtarget.cli._messages import count
from dimtarget.cli._search import FrameResult

_NAMES_SHOWN = 3


class Tally:
    """Adds up the results of frames."""

    def __init__(self) -> None:
        self.frames = 0
        self._detections = 0
        self._valid_pixels = 0
        self._expected_false = 0.0
        self._backgrounds: Counter[str] = Counter()
        self._crowded: list[str] = []
        self._blank: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, result: FrameResult) -> None:
        summary, frame = result.summary, result.still.frame
        name = result.path.name + (f" frame {frame}" if frame else "")
        self.frames += 1
        self._detections += len(result.found)
        self._valid_pixels += summary.valid_pixels
        self._expected_false += summary.expected_false
        self._backgrounds[summary.background] += 1
        if summary.crowded:
            self._crowded.append(name)
        if summary.reason:
            self._blank[summary.reason].append(name)

    def lines(self) -> Iterator[str]:
        yield f"{count(self._detections, 'detection')} in {count(self.frames, 'frame')}."
        if self._valid_pixels:
            yield (
                f"Expected false: {self._expected_false:.3g}, from {self._valid_pixels:,} valid pixels at "
                f"pfa {self._expected_false / self._valid_pixels:.3g} (false detections per pixel and frame)."
            )
            backgrounds = (f"{name} in {count(n, 'frame')}" for name, n in self._backgrounds.most_common())
            yield f"Background: {', '.join(backgrounds)}."
        for reason, names in self._blank.items():
            yield f"No rows from {_some(names)}: {reason}"
        if self._crowded:
            yield f"Crowded: {_some(self._crowded)}. Dense targets hide each other; try --predictor smooth."


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
