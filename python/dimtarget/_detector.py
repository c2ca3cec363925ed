"""The detector on a stream."""

import functools
import threading
from collections.abc import Callable
from typing import Any, Unpack

from numpy.typing import ArrayLike

from dimtarget._core import detect as _core
from dimtarget._fixed_options import FixedOptions
from dimtarget._layout import arrange
from dimtarget._options import Options, core_options
from dimtarget._results import Summary, Table, table_of


class Detector(FixedOptions):
    """Finds and tracks targets in a stream of frames, with no delay and in bounded memory.

    It takes the options of `detect`. They cannot be changed later. `mask` and `variance` hold for every
    frame. A pickled or copied detector keeps its options and starts a new stream.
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
        self._options = options
        self._mask, self._variance = mask, variance
        self._channel_axis, self._spatial_dims = channel_axis, spatial_dims
        self._lock = threading.Lock()
        self._summaries: list[_core.Summary]
        self.reset()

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
            In any unit. It keeps velocities right when frames are dropped. Give it always or never.
        mask
            Pixels to ignore in this frame, besides those of the detector's own mask.
        variance
            This frame's variance map, in place of the detector's own.
        """
        variance = self._variance if variance is None else variance
        frames = arrange(frame, [self._mask, mask], variance, self._channel_axis, self._spatial_dims)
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
        self._stream = _core.Detector(core_options(self._options))
        self._summaries = []

    @property
    def summary(self) -> Summary:
        """Of the last frame."""
        return Summary.of(self._summaries)

    @property
    def tracks(self) -> Table:
        """The live tracks, coasting ones included, with the columns of `track_table`.

        Positions are where each target is expected in the last frame.
        """
        return self._table(self._stream.tracks)

    @property
    def alarms(self) -> Table:
        """With `alarms_per_hour`: the tracks that the last frame confirmed. Each comes once."""
        return self._table(self._stream.alarms)

    @property
    def ended(self) -> Table:
        """The confirmed tracks that were given up at the last frame, where they were last seen."""
        return self._table(self._stream.ended)

    def _table(self, tracks: Callable[[], Table]) -> Table:
        with self._lock:
            return table_of(tracks(), volume=self._spatial_dims == 3)

    def _settings(self) -> dict[str, Any]:
        layout = {x: getattr(self, f"_{x}") for x in ("mask", "variance", "channel_axis", "spatial_dims")}
        return {name: value for name, value in {**self._options, **layout}.items() if value is not None}

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Detector, **self._settings()), ()

    def __repr__(self) -> str:
        return f"Detector({', '.join(f'{name}={value!r:.40}' for name, value in self._settings().items())})"
