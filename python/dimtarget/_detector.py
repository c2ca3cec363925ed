"""The detector on a stream."""

import io
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from dimtarget._arrays import as_pixels
from dimtarget._core import detect as _core
from dimtarget._fixed_options import FixedOptions
from dimtarget._layout import arrange
from dimtarget._options import Options, core_options
from dimtarget._results import Summary, Table, table_of

if TYPE_CHECKING:
    from dimtarget.io import StrPath
    from dimtarget.predictors import Predictor
    from dimtarget.thresholds import Threshold

_CLASS = np.dtype("U200")  # holds the longest name, so that the tables of all frames can be joined


class Detector(FixedOptions):
    """Finds and tracks targets in a stream of frames, with no delay and in bounded memory.

    It takes the options of `detect`, and `classifier`: a `groups.TrackClassifier` or its file. `mask` and
    `variance` hold for every frame. Only `pfa` and `mask` can be changed later. A detector that is saved,
    pickled or copied carries on where it was.
    """

    def __init__(
        self,
        *,
        mask: ArrayLike | None = None,
        variance: ArrayLike | None = None,
        channel_axis: int | None = None,
        spatial_dims: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        layout = {
            "mask": mask,
            "variance": variance,
            "channel_axis": channel_axis,
            "spatial_dims": spatial_dims,
        }
        self._adopt(_core.Detector(core_options(options)), layout, {**options})

    def _adopt(self, stream: _core.Detector, layout: dict[str, Any], given: dict[str, Any]) -> None:
        self._stream, self._layout, self._given = stream, layout, given
        self._lock = threading.Lock()
        self._summaries: list[_core.Summary] = []

    def push(
        self,
        frame: ArrayLike,
        *,
        time: float | None = None,
        mask: ArrayLike | None = None,
        variance: ArrayLike | None = None,
    ) -> Table:
        """Search the next frame, and return its rows as `detect` describes them.

        Parameters
        ----------
        frame
            Of the first frame's shape. One that is refused leaves the detector as it was.
        time
            In any unit, or in seconds with `alarms_per_hour`. It keeps velocities right when frames are
            dropped. Give it always or never.
        mask
            Pixels to ignore in this frame, besides those of the detector's own mask.
        variance
            This frame's variance map, in place of the detector's own.
        """
        own = self._layout.get
        variance = own("variance") if variance is None else variance
        frames = arrange(frame, [own("mask"), mask], variance, own("channel_axis"), own("spatial_dims"))
        if frames.is_stack:
            raise ValueError(
                f"push takes one frame, not a stack of {len(frames)}: see spatial_dims and channel_axis"
            )
        with self._lock:
            result = self._stream.push(frames[0], time)
            self._summaries = [result.summary]
        return table_of(result.detections, volume=frames.is_volume)

    def reset(self) -> None:
        """Forget all frames, and count frames and tracks from 0 again."""
        with self._lock:
            self._stream = _core.Detector(self._stream.options())
            self._summaries = []

    @property
    def pfa(self) -> float | None:
        """It may be set between frames, and then replaces `false_per_frame`. While that rules, it is None."""
        with self._lock:
            options = self._stream.options()
        return options.pfa if options.false_per_frame is None else None

    @pfa.setter
    def pfa(self, pfa: float) -> None:
        with self._lock:
            self._stream.set_pfa(core_options({"pfa": pfa}).pfa)
            self._given |= {"pfa": pfa, "false_per_frame": None}

    @property
    def mask(self) -> ArrayLike | None:
        """The pixels to ignore in every frame. It may be set between frames."""
        return self._layout.get("mask")

    @mask.setter
    def mask(self, mask: ArrayLike | None) -> None:
        self._layout["mask"] = None if mask is None else as_pixels(mask, "mask")

    @property
    def summary(self) -> Summary:
        """Of the last frame."""
        return Summary.of(self._summaries)

    @property
    def tracks(self) -> Table:
        """The live tracks, coasting ones included, with the columns of `track_table`.

        Positions are where each target is expected in the last frame. A `classifier` adds `class` and
        `probability`.
        """
        return self._table(self._stream.tracks)

    @property
    def alarms(self) -> Table:
        """With `alarms_per_hour`: the `tracks` that the last frame confirmed. Each comes once."""
        return self._table(self._stream.alarms)

    @property
    def ended(self) -> Table:
        """The confirmed `tracks` that were given up at the last frame, where they were last seen."""
        return self._table(self._stream.ended)

    def _table(self, tracks: Callable[[], Table]) -> Table:
        with self._lock:
            table = table_of(tracks(), volume=self._layout.get("spatial_dims") == 3)
            if not self._stream.classifies:
                return table
            verdicts = [self._stream.verdict(track) for track in table["track"].tolist()]
        from dimtarget.io import add_columns

        names, probabilities = zip(*verdicts, strict=True) if verdicts else ((), ())
        return add_columns(
            table, {"class": np.array(names, _CLASS), "probability": np.array(probabilities, float)}
        )

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        arrays: dict[str, Any] = {
            name: as_pixels(x, name) for name, x in self._layout.items() if x is not None
        }
        np.savez_compressed(note := io.BytesIO(), **arrays)
        with self._lock:
            self._stream.note = note.getvalue()
            return self._stream.to_bytes()

    def save(self, path: "StrPath") -> None:
        """Write its options and all that it remembers, whole or not at all. The C++ library reads it too."""
        from dimtarget.io import atomic_write  # `import dimtarget` does without the readers

        with atomic_write(path) as stream:
            stream.write(self.to_bytes())

    @classmethod
    def load(
        cls, path: "StrPath", *, predictor: "Predictor | None" = None, threshold: "Threshold | None" = None
    ) -> Self:
        """The detector that `save` wrote. No code in the file is ever run.

        If it had a `predictor` or a `threshold` object, give one with the same options again.
        """
        with Path(path).open("rb") as stream:
            content = stream.read(min(Path(path).stat().st_size, _core.MAX_STATE_BYTES + 1))
        detector = cls.__new__(cls)
        try:
            detector.__setstate__(
                {"_stream": content, "_given": {"predictor": predictor, "threshold": threshold}}
            )
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        return detector

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: x for name, x in vars(self).items() if name not in ("_lock", "_layout", "_summaries")}
        return kept | {"_stream": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        options = core_options({name: state["_given"].get(name) for name in ("predictor", "threshold")})
        stream = _core.Detector(state["_stream"], options)
        self._adopt(stream, _layout_in(stream.note), {**state["_given"]})

    def __repr__(self) -> str:
        shown = (f"{name}={x!r:.40}" for name, x in (self._given | self._layout).items() if x is not None)
        return f"Detector({', '.join(shown)})"


def _layout_in(note: bytes) -> dict[str, Any]:
    """The mask, the variance and the axes, which the core keeps for Python as NumPy's zipped arrays."""
    if not note.startswith(b"PK"):  # a C++ program may have left a note of its own
        return {}
    try:
        return {name: x if x.ndim else x.item() for name, x in np.load(io.BytesIO(note)).items()}
    except Exception as error:  # zipfile and NumPy raise many kinds
        raise ValueError(f"the detector's mask and axes cannot be read: {error}") from None
