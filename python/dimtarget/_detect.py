"""The detector on whole arrays."""

from collections.abc import Iterable
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._calibration import Calibration
from dimtarget._core import detect as _core
from dimtarget._layout import arrange
from dimtarget._options import Options, core_options
from dimtarget._results import Summary, Table, table_of


class _Arguments(Options, total=False):
    mask: ArrayLike | None
    times: ArrayLike | None
    channel_axis: int | None
    spatial_dims: int | None


@overload
def detect(
    image: ArrayLike, *, return_summary: Literal[False] = False, **options: Unpack[_Arguments]
) -> Table: ...
@overload
def detect(
    image: ArrayLike, *, return_summary: Literal[True], **options: Unpack[_Arguments]
) -> tuple[Table, Summary]: ...
def detect(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    times: ArrayLike | None = None,
    channel_axis: int | None = None,
    spatial_dims: int | None = None,
    return_summary: bool = False,
    **options: Unpack[Options],
) -> Table | tuple[Table, Summary]:
    """Find small targets in an image, or in a stack of frames.

    Parameters
    ----------
    image
        Integers or floats: a signal, an image (row, col) or a clip (frame, row, col). It is never changed.
        A clip gives the rows that a `Detector` would.
    pfa : float, default 1e-6
        The expected number of false detections per pixel and frame.
    size : float or sequence, optional
        The targets' full widths at half maximum, in pixels; for a volume, one or one for each axis.
        By default, points and blobs up to about 20 pixels across.
    template : 2-D array, optional
        A known shape instead, up to 63 x 63: the target above its background, centred.
    polarity : {"bright", "dark", "both"}, default "bright"
        "both" shares one false-alarm budget.
    mask
        True where pixels are to be ignored, for one frame or for all. So are NaN, infinity and the masked
        values of a masked array.
    predictor : {"fitted", "smooth"} or a `dimtarget.predictors` object, default "fitted"
        How clutter is predicted. "smooth" is for frames so crowded that the targets are the texture.
    threshold : {"auto", "gaussian", "clutter"}, a `Calibration` or a `dimtarget.thresholds` object
        The false-alarm curve. "auto", the default, tests each frame.
    verifier : "infrared", a `Verifier` or its file, optional
        Trees that rescore the peaks in clutter.
    adapt_weights : bool, default False
        With a predictor object, adapt the target's weights through a training channel.
    channel_axis
        The axis of colour or spectral bands, if there is one.
    spectrum : 1-D array, optional
        The target's excess over the background in each band. Without it, any anomaly counts.
    spatial_dims
        How many axes one frame has, apart from bands: 1, 2 or 3. A further, first axis is time.
    moving_only : bool, default False
        In a clip, leave out whatever is fixed in the scene.
    times
        The time of each frame of a clip, if frames were dropped.
    threads : int, optional
        By default all cores. The rows do not depend on it.
    return_summary
        Also return a `Summary`.

    Returns
    -------
    A structured array with one row for each target and frame, strongest first within a frame:

    frame
        The index along the first axis of a clip; 0 for a still.
    row, col
        The centre, with (0, 0) at the first pixel's centre. A volume adds `plane`; a signal has `row` 0.
    score
        -log10 of the smallest `pfa` that would report the row.
    amplitude, flux
        The peak and the sum above the background, in the image's units; negative for a dark target.
    size
        The full width at half maximum, in pixels.
    position_error
        The standard error of `row` and of `col`.
    track
        The same for one target throughout a clip; -1 for a still.
    flags
        Bits of `Flag`.
    """
    frames = arrange(image, [mask], channel_axis, spatial_dims)
    settings = core_options(options)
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
    found = table_of(rows, volume=frames.is_volume)
    return (found, Summary.of([result.summary for result in results])) if return_summary else found


def score_map(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    spatial_dims: int | None = None,
    **options: Unpack[Options],
) -> NDArray[np.float32]:
    """The scores of `detect` at each pixel, for pictures and for thresholds of your own.

    It takes the same options, and has the image's shape without the bands. Each peak that scores 2 or more is
    drawn with its width, and its nearest pixel holds its score; other pixels are 0. With bands and no
    `spectrum`, every pixel gets a score for how anomalous it is. The frames of a stack are taken one by one.
    """
    frames = arrange(image, [mask], channel_axis, spatial_dims)
    settings = core_options(options)
    maps = [_core.score_map(frames[i], settings) for i in range(len(frames))]
    return np.asarray(maps if frames.is_stack else maps[0], np.float32).reshape(frames.shape)


def calibrate(
    frames: Iterable[ArrayLike],
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    spatial_dims: int | None = None,
    **options: Unpack[Options],
) -> Calibration:
    """Fit the false-alarm curve to your own frames, which must hold no targets.

    Pass the result as `threshold=`, with the same other options. The curve is measured down to a rate of
    4 / (all valid pixels), and extended beyond.

    Parameters
    ----------
    frames
        A stack, or any iterable of frames, of any shapes. `channel_axis` refers to one frame.
    """
    calibrator = _core.Calibrator(core_options(options))
    if isinstance(frames, np.ndarray) and frames.ndim == (spatial_dims or 2) + (channel_axis is not None):
        frames = [frames]
    for frame in frames:
        parts = arrange(frame, [mask], channel_axis, spatial_dims)
        for i in range(len(parts)):
            calibrator.add(parts[i])
    return Calibration(calibrator.fit())
