"""Studies of the detector, on simulated scenes and on labelled files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from dimtarget import io, predictors, thresholds
from dimtarget._confirmation import is_confirmed
from dimtarget.batch._inputs import Input, survey
from dimtarget.batch._labels import Labels, pair_truth
from dimtarget.batch._reading import Origin, Reading
from dimtarget.batch._settings import settle
from dimtarget.evaluation import evaluate
from dimtarget.experiments._study import Measures, Options, Ratio, Study
from dimtarget.fields import Scene, Target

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
    "camera": ("auto", "fixed"),
    "alarms_per_hour": float,
}
_SEARCH = _DETECTOR | {
    "verifier_file": Path,
    "stream": True,
    "frame_rate": float,
    "protocol": ("box", "centroid"),
}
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


def _search(
    frames: Iterable[tuple[Origin, io.Frame]], truth_of: Callable[[int], ArrayLike | None], options: Options
) -> Measures:
    """`truth_of` gives a frame's targets once it is searched, or None if the frame is not to be scored."""
    settings: Options = _chosen(options, _DETECTOR) | {"threads": 1}
    if options["verifier"] == "none" or "verifier_file" in options:
        settings["verifier"] = options.get("verifier_file")
    if settings["predictor"] in _PREDICTORS:
        settings["predictor"] = getattr(predictors, settings["predictor"])()
    if settings["threshold"] in _THRESHOLDS:
        settings["threshold"] = getattr(thresholds, settings["threshold"])()
    if not options["stream"]:
        frames = ((origin._replace(is_clip=False), frame) for origin, frame in frames)

    search, _ = settle(settings | _chosen(options, ["frame_rate"]))
    timed = (item for origin, frame in frames for item in search.reading.prepared(origin, [frame]))

    found, truth, expected = [], [], 0.0
    for searched in search.results(timed):
        if (targets := truth_of(searched.number)) is not None:
            rows = searched.found
            found.append(rows[is_confirmed(rows)] if "alarms_per_hour" in options else rows)
            truth.append(targets)
            expected += searched.summary.expected_false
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
    truths: dict[int, ArrayLike] = {}

    def frames() -> Iterator[tuple[Origin, io.Frame]]:
        for index, (image, truth, _) in enumerate(scene.frames(options["frames"], threads=1)):
            truths[index] = truth
            yield Origin(is_clip=options["frames"] > 1), io.Frame(image, index=index)

    return _search(frames(), truths.pop, options)


def _reading(options: Options) -> Reading:
    return Reading(clip=options["one_clip"] or None)


def _labelled_files(options: Options, _: int) -> dict[str, Any]:
    if missing := {"images", "truth"}.difference(options):
        raise ValueError(f"the study 'data' needs {' and '.join(sorted(missing))}")
    reading = _reading(options)
    labels = pair_truth(reading.inputs(options["images"]), options["truth"], reading)
    return {path.name: (survey(path, reading), known) for path, known in labels.items()}


def _file_trial(sample: tuple[Input, Labels], options: Options) -> Measures:
    file, labels = sample

    def truth_of(frame: int) -> ArrayLike | None:
        return labels.targets.get(frame, []) if options["unlabelled_empty"] or labels.covers(frame) else None

    return _search(_reading(options).frames(file.path), truth_of, options)


SCENES = Study(
    _scene_trial,
    _SEARCH | _SCENE | _TARGET | {"frames": 30, "targets": 8, "target_size": Target().size},
    _MEASURES,
)
_FILES = {"images": Path, "truth": Path, "one_clip": False, "unlabelled_empty": False}
DATA = Study(_file_trial, _SEARCH | _FILES, _MEASURES, _labelled_files, tuple(_FILES))
