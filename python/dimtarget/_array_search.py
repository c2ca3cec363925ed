"""The core's calls on whole arrays. `_detect.py` describes them, and adds files."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._calibration import Calibration
from dimtarget._core import detect as _core
from dimtarget._layout import Frames, arrange
from dimtarget._options import Options, core_options
from dimtarget._results import Summary, Table, table_of


def search_array(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    times: ArrayLike | None = None,
    channel_axis: int | None = None,
    spatial_dims: int | None = None,
    **options: Unpack[Options],
) -> tuple[Table, Summary]:
    frames = arrange(image, [mask], variance, channel_axis, spatial_dims)
    settings = core_options(options)
    if options.get("classifier") is not None:
        raise ValueError("classifier goes with a Detector; for rows, use groups.classify_tracks")
    clock: list[Any] = [None] * len(frames) if times is None else as_pixels(times, "times", ndim=1).tolist()
    if len(clock) != len(frames):
        raise ValueError(f"there are {len(clock)} times for {len(frames)} frames")
    if frames.is_stack:
        stream = _core.Detector(settings)
        results = [stream.push(frames[i], time) for i, time in enumerate(clock)]
        rows = np.concatenate([np.empty(0, _core.DETECTION), *(result.detections for result in results)])
    else:
        results = [_core.detect(frames[0], settings)]
        rows = results[0].detections
    return table_of(rows, volume=frames.is_volume), Summary.of([result.summary for result in results])


def score_map(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    channel_axis: int | None = None,
    spatial_dims: int | None = None,
    **options: Unpack[Options],
) -> NDArray[np.float32]:
    """The scores of `detect` at each pixel, for pictures and for thresholds of your own.

    It takes the same options, and has the image's shape without the bands. Each peak that scores 2 or more is
    drawn with its width, and its nearest pixel holds its score; other pixels are 0. With bands and no
    `spectrum`, every pixel gets a score for how anomalous it is. The frames of a stack are taken one by one.
    """
    frames = arrange(image, [mask], variance, channel_axis, spatial_dims)
    settings = core_options(options)
    maps = [_core.score_map(frames[i], settings) for i in range(len(frames))]
    return np.asarray(maps if frames.is_stack else maps[0], np.float32).reshape(frames.shape)


def fit_calibration(clean: Iterable[Frames], options: Mapping[str, Any]) -> Calibration:
    calibrator = _core.Calibrator(core_options(options))
    for frames in clean:
        for i in range(len(frames)):
            calibrator.add(frames[i])
    return Calibration(calibrator.fit())
