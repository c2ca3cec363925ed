"""Studies of the detector, on simulated scenes and on labelled files."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from dimtarget import io, predictors, thresholds
from dimtarget._detect import detect
from dimtarget._detector import Detector
from dimtarget.evaluation import evaluate
from dimtarget.experiments._study import Measures, Options, Ratio, Study
from dimtarget.fields import Scene, Target
from dimtarget.io._paths import require_distinct_names
from dimtarget.io._truth import holds_masks

_PREDICTORS = ("Uniform", "TileLeastSquares", "PerSegment", "PseudoGradient", "DoublyStochastic")
_THRESHOLDS = ("Gaussian", "Windowed", "OneLoop", "TwoLoop")
_DETECTOR = {
    "pfa": float,
    "size": object,
    "polarity": ("bright", "dark", "both"),
    "predictor": ("fitted", "smooth", *_PREDICTORS),
    "threshold": ("auto", "gaussian", "clutter", *_THRESHOLDS),
    "verifier": ("none", "infrared"),
    "adapt_weights": bool,
    "moving_only": bool,
}
_SEARCH = _DETECTOR | {"verifier_file": Path, "stream": True, "protocol": ("box", "centroid")}
_TARGET = dict.fromkeys(("amplitude", "speed", "flicker", "wander", "sway"), float)
_SCENE = {
    **dict.fromkeys(("clutter", "horizon", "foreground", "parallax", "noise", "stripes"), float),
    **dict.fromkeys(("jitter", "rotation", "zoom"), float),
    **dict.fromkeys(("hot_pixels", "dead_pixels"), int),
    "shape": [256, 320],
    "pan": list,
}
_MEASURES = {
    "pd": "Targets found (%)",
    "false_per_frame": "False detections a frame",
    "false_over_expected": "False detections over those expected",
}


def _chosen(options: Options, names: Iterable[str]) -> Options:
    return {name: options[name] for name in names if name in options}


def _search(frames: Iterable[tuple[io.Frame, ArrayLike]], options: Options, *, is_clip: bool) -> Measures:
    """Search frames, each given with its truth."""
    settings: Options = _chosen(options, _DETECTOR) | {"threads": 1}
    if options["verifier"] == "none" or "verifier_file" in options:
        settings["verifier"] = options.get("verifier_file")
    if settings["predictor"] in _PREDICTORS:
        settings["predictor"] = getattr(predictors, settings["predictor"])()
    if settings["threshold"] in _THRESHOLDS:
        settings["threshold"] = getattr(thresholds, settings["threshold"])()
    detector_for = functools.cache(lambda axis: Detector(channel_axis=axis, **settings))

    found, truth, expected = [], [], 0.0
    for frame, targets in frames:
        if is_clip and options["stream"]:
            detector = detector_for(frame.channel_axis)
            rows, summary = detector.push(frame.pixels, time=frame.time, mask=frame.mask), detector.summary
        else:
            rows, summary = detect(
                frame.pixels,
                mask=frame.mask,
                channel_axis=frame.channel_axis,
                return_summary=True,
                **settings,
            )
        found.append(rows)
        truth.append(targets)
        expected += summary.expected_false
    result = evaluate(found, truth, protocol=options["protocol"])
    return {
        "pd": Ratio(100 * result.hits, result.targets),
        "false_per_frame": Ratio(result.false, result.frames),
        "false_over_expected": Ratio(result.false, expected),
    }


def _scene_trial(seed: int, options: Options) -> Measures:
    if not 0 <= options["targets"] <= 100_000:
        raise ValueError(f"targets must be from 0 to 100,000, not {options['targets']}")
    target = Target(size=options["target_size"], **_chosen(options, _TARGET))
    scene = Scene(targets=[target] * options["targets"], seed=seed, **_chosen(options, _SCENE))
    frames = ((io.Frame(image), truth) for image, truth, _ in scene.frames(options["frames"], threads=1))
    return _search(frames, options, is_clip=options["frames"] > 1)


def _labelled_files(options: Options, _: int) -> dict[str, Any]:
    if missing := {"images", "truth"}.difference(options):
        raise ValueError(f"the study 'data' needs {' and '.join(sorted(missing))}")
    if options["one_clip"]:
        clip_truth = io.read_truth(options["truth"], clip=options["images"])
        if len({key.image for key in clip_truth}) > 1:
            raise ValueError(f"{options['truth']} holds the truth of more than one clip")
        return {"the clip": (options["images"], {key.frame: boxes for key, boxes in clip_truth.items()})}
    files = io.list_images(options["images"])
    require_distinct_names(files)
    truth: dict[str, dict[int, Any]] = {io.image_name(file): {} for file in files}
    for (name, frame), targets in io.read_truth(options["truth"], images=files).items():
        truth.get(name, {})[frame] = targets
    unlabelled = [name for name, frames in truth.items() if not frames]
    if len(unlabelled) == len(files) or (unlabelled and holds_masks(options["truth"])):
        raise ValueError(f"{options['truth']} has no truth for {unlabelled[0]!r}")
    return {file.name: (file, truth[io.image_name(file)]) for file in files}


def _file_trial(sample: tuple[Path, Mapping[int, ArrayLike]], options: Options) -> Measures:
    file, truth = sample
    with io.open_source(file) as source:
        frames = ((frame, truth.get(frame.index, [])) for frame in source.frames())
        return _search(frames, options, is_clip=source.is_clip or options["one_clip"])


SCENES = Study(
    _scene_trial,
    _SEARCH | _SCENE | _TARGET | {"frames": 30, "targets": 8, "target_size": Target().size},
    _MEASURES,
)
_FILES = {"images": Path, "truth": Path, "one_clip": False}
DATA = Study(_file_trial, _SEARCH | _FILES, _MEASURES, _labelled_files, tuple(_FILES))
