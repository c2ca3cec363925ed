"""`detect` and `calibrate`, for arrays and files alike."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, overload

from numpy.typing import ArrayLike

from dimtarget._array_search import fit_calibration, search_array
from dimtarget._calibration import Calibration
from dimtarget._layout import arrange_each
from dimtarget._options import FileOptions
from dimtarget._results import Summary, Table

if TYPE_CHECKING:
    from dimtarget.io import Source

_Input: TypeAlias = "ArrayLike | str | os.PathLike[str] | Source"


class _Arguments(FileOptions, total=False):
    times: ArrayLike | None


@overload
def detect(
    image: _Input, *, return_summary: Literal[False] = False, **options: Unpack[_Arguments]
) -> Table: ...
@overload
def detect(
    image: _Input, *, return_summary: Literal[True], **options: Unpack[_Arguments]
) -> tuple[Table, Summary]: ...
def detect(
    image: _Input, *, return_summary: bool = False, **options: Unpack[_Arguments]
) -> Table | tuple[Table, Summary]:
    """Find small targets in an image, a stack of frames or a file.

    Parameters
    ----------
    image
        Integers or floats: a signal, an image (row, col) or a clip (frame, row, col). It is never changed.
        A clip gives the rows that a `Detector` would.

        A path or a `dimtarget.io.Source` gives the rows of `dimtarget detect`, by the file's own axes, mask,
        times and coordinates. It also takes the options of `dimtarget.batch.Job`, such as `clip=True`.
    pfa : float, default 1e-6
        The expected number of false detections per pixel and frame.
    false_per_frame : float, optional
        In place of `pfa`: the expected number in each frame, spread over that frame's valid pixels.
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
    variance
        Each pixel's noise variance, in any unit, for one frame or for each. All bands share it. Pixels
        without a positive, finite one are ignored. With a path, it names a FITS extension or file.
    predictor : {"fitted", "smooth"} or a `dimtarget.predictors` object, default "fitted"
        How the background is predicted: by a fit to each frame, or by a local mean. An object replaces only
        this step.
    threshold : {"auto", "gaussian", "clutter"}, a `Calibration` or a `dimtarget.thresholds` object
        "auto", the default, tests at each place whether noise or structure rules; the other two names settle
        that for the whole frame. An object replaces only the law of the noise.
    verifier : "infrared", a `Verifier` or its file, optional
        Trees in place of the shipped ones, "infrared", which score the peaks where structure rules. They may
        go with predictor and threshold objects, but not with `size`, `template` or "smooth".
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
    camera : {"auto", "fixed"}, default "auto"
        "fixed" says that the camera does not move, even if all that is in view drifts together.
    alarms_per_hour : float, optional
        The false tracks an hour that may be confirmed; the rows of confirmed tracks get `Flag.CONFIRMED`.
        It needs `times`, in seconds.
    times
        The time of each frame of a clip, if they are not evenly spaced.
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
    track_score
        -log10 of the rate, per pixel and frame, at which false tracks gather as much evidence as this row's
        track has so far; 0 for a still.
    pan_row, pan_col
        How far the camera has carried the scene at this place since the track began.
    length, width
        The full widths at half maximum along the longest axis and across it. Both near `size` if it is faint.
    angle
        Of the longest axis, in degrees from rising `col` towards rising `row`: -90 to 90.

    A file adds `time` and its coordinates if it has them, and a folder of unrelated files adds `image`.
    """
    search: Any = search_array
    if _is_file(image):
        from dimtarget.batch._files import search_file as search  # the readers are slow to import
    found, summary = search(image, **options)
    return (found, summary) if return_summary else found


def calibrate(
    frames: "Iterable[ArrayLike] | str | os.PathLike[str]", **options: Unpack[FileOptions]
) -> Calibration:
    """Fit the false-alarm curve to your own frames, which must hold no targets.

    Pass the result as `threshold=`, with the same other options. The curve is measured down to a rate of
    4 / (all valid pixels), and extended beyond.

    Parameters
    ----------
    frames
        A stack, any iterable of frames of any shapes, or the path of a file or folder.
        `channel_axis` refers to one frame.
    **options
        Those of `detect`. `mask` and `variance` are one map for all frames, or a sequence with one for each.
    """
    if isinstance(frames, str | os.PathLike):
        from dimtarget.batch._files import calibrate_files

        return calibrate_files(frames, **options)
    rest: dict[str, Any] = {**options}
    layout = {name: rest.pop(name, None) for name in ("mask", "variance", "channel_axis", "spatial_dims")}
    return fit_calibration(arrange_each(frames, **layout), rest)


def _is_file(image: object) -> bool:
    io = sys.modules.get("dimtarget.io")  # there is no source before the readers are imported
    return isinstance(image, (str, os.PathLike, getattr(io, "Source", ())))
