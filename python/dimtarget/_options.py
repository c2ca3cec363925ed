"""The detector's keyword options, checked and handed to the core, which holds the defaults."""

import difflib
import enum
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from dimtarget._arrays import as_pixels
from dimtarget._calibration import Calibration
from dimtarget._core import detect as _core
from dimtarget._core.groups import TrackClassifier
from dimtarget._models import Saved, load

if TYPE_CHECKING:
    from dimtarget.predictors import Predictor
    from dimtarget.thresholds import Threshold

ModelLike: TypeAlias = Saved | str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Described at `detect`."""

    pfa: float | None
    false_per_frame: float | None
    size: float | Sequence[float] | None
    template: ArrayLike | None
    polarity: Literal["bright", "dark", "both"]
    spectrum: ArrayLike | None
    predictor: 'Literal["fitted", "smooth"] | Predictor | None'
    threshold: 'Literal["auto", "gaussian", "clutter"] | Calibration | Threshold | None'
    verifier: ModelLike | None
    adapt_weights: bool
    moving_only: bool
    camera: Literal["auto", "fixed"]
    alarms_per_hour: float | None
    classifier: ModelLike | None
    threads: int | None


class FileOptions(Options, total=False):
    """Described at `batch.Job`."""

    mask: ArrayLike | os.PathLike[str] | None
    channel_axis: int | None
    spatial_dims: int | None
    planes: int | None
    clip: bool | None
    grey: bool
    frame_rate: float | None
    extension: int | str | None
    variance: ArrayLike | os.PathLike[str] | None
    calibrate: str | os.PathLike[str] | None
    chunk: int | None
    tile: int | None


def _choice(name: str, choices: type[enum.Enum]) -> Callable[[Any], Any]:
    members = {key: member for key, member in choices.__members__.items() if key != "given"}

    def convert(value: Any) -> Any:
        if isinstance(value, str) and value in members:
            return members[value]
        if name in ("predictor", "threshold") and hasattr(value, "_core"):
            return value._core
        raise ValueError(f"{name} must be one of {', '.join(map(repr, members))}, not {value!r}")

    return convert


def _verifier(verifier: ModelLike) -> _core.Verifier:
    """The core of a verifier, of the shipped one's name, or of a model file."""
    if isinstance(verifier, str) and verifier == "infrared":
        return _core.Verifier.shipped()
    try:
        model = load(verifier) if isinstance(verifier, str | os.PathLike) else verifier
    except FileNotFoundError:
        raise ValueError(f"verifier must be 'infrared' or a model file, but there is no {verifier}") from None
    if not isinstance(core := getattr(model, "_core", None), _core.Verifier):
        raise ValueError(f"verifier must be 'infrared', a Verifier or its file, not {type(model).__name__}")
    return core


def _classifier(classifier: ModelLike) -> Any:
    model = load(classifier) if isinstance(classifier, str | os.PathLike) else classifier
    if not isinstance(core := getattr(model, "_core", None), TrackClassifier):
        raise ValueError(f"classifier must be a TrackClassifier or its file, not {type(model).__name__}")
    return core


_CONVERTERS: Mapping[str, Callable[[Any], Any]] = {
    "pfa": lambda pfa: pfa,
    "false_per_frame": lambda count: count,
    "size": lambda size: as_pixels(size, "size").ravel().tolist(),
    "template": lambda template: as_pixels(template, "template", ndim=2),
    "polarity": _choice("polarity", _core.Polarity),
    "predictor": _choice("predictor", _core.Prediction),
    "threshold": _choice("threshold", _core.Background),
    "verifier": _verifier,
    "spectrum": lambda spectrum: as_pixels(spectrum, "spectrum", ndim=1).tolist(),
    "adapt_weights": bool,
    "moving_only": bool,
    "camera": _choice("camera", _core.Camera),
    "alarms_per_hour": lambda count: count,
    "classifier": _classifier,
    "threads": operator.index,
}


def core_options(options: Mapping[str, Any]) -> _core.Options:
    """An option that is None keeps its default."""
    if options.get("pfa") is not None and options.get("false_per_frame") is not None:
        raise ValueError("give pfa or false_per_frame, not both")
    core = _core.Options()
    for name, value in options.items():
        if name not in _CONVERTERS:
            raise TypeError(_why_unknown(name))
        if value is None:
            continue
        try:
            setattr(core, name, _CONVERTERS[name](value))
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r:.60}") from None
    core.check()
    return core


def _why_unknown(name: str) -> str:
    if name in FileOptions.__annotations__:
        return f"there is no option {name!r} for arrays; it goes with a path"
    near = difflib.get_close_matches(name, FileOptions.__annotations__, 1)
    return f"there is no option {name!r}" + "".join(f"; did you mean {known!r}?" for known in near)
