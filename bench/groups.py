"""Recognition of groups: QuaPy beside it, and tracks' classes. Only `thermal` reads data."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import dimtarget as dt
from common import Data, best_seconds, print_table, run
from dimtarget import fields, groups, io

Array = NDArray[Any]
Clip = tuple[Array, Any]

FLIERS = ["bird", "drone"]


def agreement(_: Data) -> None:
    rows: dict[str, list[float]] = {}
    for classes in (2, 5):
        trial = _Trial(classes, count=100, size=200)
        for method in ("cc", "pcc", "acc", "pacc", "em"):
            ours = trial.ours(method)
            # QuaPy's exact solver gives the raw estimate. Its EM is run to our tolerance.
            theirs = trial.quapy(method, solver="exact-raise", norm=None)(
                **({"epsilon": 1e-10} if method == "em" else {})
            )
            rows.setdefault(method, []).append(1e9 * np.abs(ours.raw - theirs).max())
    print_table(
        "Largest difference from QuaPy in 100 groups of 200, in 1e-9", ["2 classes", "5 classes"], rows, 3
    )


def speed(_: Data) -> None:
    """Both start from the classifier's posteriors. QuaPy takes its faster solver and its looser EM."""
    for classes in (2, 5):
        trial = _Trial(classes, count=5000, size=10)
        rows = {}
        for method in ("cc", "pcc", "acc", "pacc", "em"):
            jobs: dict[str, Callable[[], object]] = {
                "ours": partial(trial.ours, method),
                "quapy": trial.quapy(method, solver="exact-raise"),
            }
            ours, theirs = (1e6 * seconds / 5000 for seconds in _best_times(jobs).values())
            rows[method] = [ours, theirs, theirs / ours]
        title = f"Microseconds a group on one thread: 5,000 groups of 10 objects in {classes} classes"
        print_table(title, ["dimtarget", "QuaPy", "ratio"], rows, 2)


def large(_: Data) -> None:
    rng = np.random.default_rng(0)
    jobs: dict[str, Callable[[], object]] = {}
    for count, size, classes in [
        (60_000, 10, 2),
        (1, 1412, 2),
        (1, 12, 10),
        (1, 10_000, 10),
        (1, 1_000_000, 10),
    ]:
        logs = rng.normal(size=(count, size, classes))
        jobs[f"recognize, {count:,} x {size:,} x {classes}"] = partial(
            groups.recognize, logs, concentration=1, threads=1
        )
    # Weak evidence takes EM to its limit of steps.
    jobs["em, 1 x 10,000 x 10"] = partial(groups.composition, rng.normal(0, 0.05, (10_000, 10)), threads=1)
    rows = {name: [1e3 * seconds] for name, seconds in _best_times(jobs).items()}
    print_table("One thread: groups x objects x classes", ["ms"], rows, 1)


def flocks(_: Data) -> None:
    """From pixels to classes. Of 200 clips, each fifth in turn trains a model and the rest test it."""
    scenes: dict[str, dict[str, Any]] = {
        "clustered": {"clustered": True},
        "clustered, shaking camera": {"clustered": True, "jitter": 0.5},
        "independent": {"clustered": False},
    }
    rows = {}
    for name, scene in scenes.items():
        clips = [_film_flocks(seed, **scene) for seed in range(5000, 5200)]
        alone, together = np.transpose(
            [_flock_errors(clips[i : i + 40], clips[:i] + clips[i + 40 :]) for i in range(0, 200, 40)]
        )
        fewer = 100 * (1 - together / alone)
        targets = sum(len(np.unique(truth["track"])) for _, truth in clips)
        tracks = sum(np.isin(groups.label_tracks(*clip, names=FLIERS), FLIERS).sum() for clip in clips)
        rows[name] = [
            100 * tracks / targets,
            alone.mean(),
            together.mean(),
            fewer.mean(),
            min(fewer),
            max(fewer),
        ]
    columns = ["tracks for each target", "errors alone", "in groups", "fewer", "worst model", "best model"]
    print_table("Simulated flocks of birds and drones, %", columns, rows, 1)


def thermal(data: Data) -> None:
    """Models learn from thermal-train, and name the longest true track of each clip of thermal-clips."""
    training, test = (_labelled_clips(data.folder / name) for name in ("thermal-train", "thermal-clips"))
    classifier = groups.TrackClassifier.train(clip[:2] for clip in training)
    answers = {name: _peer_answers(peer, training, test) for name, peer in _peers().items()}
    answers["dimtarget"] = [_verdict(clip, classifier)["class"] for clip in test]
    answers["dimtarget, never unknown"] = [
        _verdict(clip, classifier, least_probability=0, most_novelty=math.inf)["class"] for clip in test
    ]
    for count in (16, 64):
        answers[f"dimtarget, first {count} rows"] = [
            _verdict(clip.first(count), classifier)["class"] for clip in test
        ]
    kinds = sorted({clip.kind for clip in test})
    rows = {name: _recalls(given, test) for name, given in answers.items()}
    verdicts = _cross_validated(training)
    rows["dimtarget, thermal-train in five folds"] = _recalls([x["class"] for x in verdicts], training)
    print_table("Clips whose longest true track gets its class, %", [*kinds, "mean"], rows, 1)

    right = [x["class"] == clip.kind for x, clip in zip(verdicts, training, strict=True)]
    shares = [100 * np.mean(right), 100 * np.mean([x["probability"] for x in verdicts])]
    print_table("Calibration, %", ["right", "mean probability"], {"thermal-train in five folds": shares}, 1)
    _print_untrained(kinds, training, test)


def _print_untrained(kinds: list[str], training: list["_Labelled"], test: list["_Labelled"]) -> None:
    """Each class in turn is left out of training. All its clips are judged, and the others' test clips."""
    rules: dict[str, dict[str, float]] = {"default": {}, "least_probability=0.9": {"least_probability": 0.9}}
    refused: dict[str, list[list[float]]] = {name: [] for name in rules}
    for kind in kinds:
        others = [x[:2] for x in training if not any(kind in boxes["class"] for boxes in x.truth.values())]
        classifier = groups.TrackClassifier.train(others)
        sets = [x for x in training + test if x.kind == kind], [x for x in test if x.kind != kind]
        for name, rule in rules.items():
            answers = [np.array([_verdict(x, classifier, **rule)["class"] for x in clips]) for clips in sets]
            refused[name].append([100 * np.mean(given == groups.UNKNOWN) for given in answers])
    rows = {name: np.mean(shares, axis=0) for name, shares in refused.items()}
    print_table("Called unknown, %", ["of the class left out", "of the trained classes"], rows, 1)


def crowds(_: Data) -> None:
    """Rows of targets that fly side by side, 12 px apart."""
    classifier = groups.TrackClassifier.train(map(partial(_film_flocks, clustered=True), range(10)))
    model_row = _film_flocks(0, clustered=True)[0][0]
    rows = {}
    for tracks, frames in [(10, 100), (10, 100_000), (1000, 100), (10_000, 100), (100_000, 10)]:
        rng = np.random.default_rng(0)
        found = np.full(tracks * frames, model_row)
        found["frame"], found["track"] = np.divmod(np.arange(len(found)), tracks)
        places = 12 * np.array(np.divmod(found["track"], math.isqrt(tracks)))
        found["row"], found["col"] = rng.normal(places + found["frame"], 0.3)
        found["amplitude"] = rng.normal(50, 5, len(found))
        job = partial(groups.classify_tracks, found, classifier, threads=1)
        seconds = _best_times({"classify": job})["classify"]
        rows[f"{tracks:,} x {frames:,}"] = [1e3 * seconds, 1e6 * seconds / len(found)]
    print_table("classify_tracks on one thread: tracks x frames", ["ms", "microseconds a row"], rows, 1)


def _flier(label: int, rng: np.random.Generator) -> fields.Target:
    """Birds tend to be larger, and to flicker and sway more, but many could be drones."""
    bird = FLIERS[label] == "bird"
    return fields.Target(
        label=label,
        amplitude=rng.lognormal(np.log(50), 0.3),
        size=rng.uniform(1.6, 2.6) + 0.2 * bird,
        flicker=rng.uniform(0, 0.3 if bird else 0.15),
        period=rng.uniform(4, 10),
        sway=rng.uniform(0, 0.8 if bird else 0.4),
    )


def _film_flocks(seed: int, *, clustered: bool, jitter: float = 0) -> Clip:
    """32 frames of four groups of 6 to 12. A clustered group draws its share from Beta(1/2, 1/2)."""
    rng = np.random.default_rng(seed)
    parties = []
    for position in [(56, 56), (56, 168), (168, 56), (168, 168)]:
        labels = rng.random(rng.integers(6, 13)) < (rng.beta(0.5, 0.5) if clustered else 0.5)
        parties.append(
            fields.Group(
                [_flier(int(label), rng) for label in labels],
                formation="flock" if rng.random() < 0.5 else "wedge",
                position=position,
                spacing=12,
                speed=rng.uniform(0.3, 0.8),
            )
        )
    clip = fields.Scene((224, 224), targets=0, groups=parties, horizon=1, jitter=jitter, seed=seed).clip(32)
    return dt.detect(clip.images), clip.truth


def _flock_errors(training: list[Clip], test: list[Clip]) -> Array:
    """Percent of the targets' tracks that get a wrong class: alone, and in their groups."""
    classifier = groups.TrackClassifier.train(training, names=FLIERS)
    wrong = []
    for found, truth in test:
        true = groups.label_tracks(found, truth, names=FLIERS)
        given = [
            groups.classify_tracks(found, classifier, concentration=c).tracks["class"]
            for c in (math.inf, None)
        ]
        wrong.append(np.not_equal(given, true)[:, np.isin(true, FLIERS)])
    return np.asarray(100 * np.hstack(wrong).mean(axis=1))


class _Labelled(NamedTuple):
    """A clip, and the class that it is named for. `track` is its longest true track."""

    found: Array
    truth: Any
    kind: str
    track: int

    def first(self, count: int) -> "_Labelled":
        last = self.found["frame"][self.found["track"] == self.track][:count].max(initial=-1)
        return self._replace(found=self.found[self.found["frame"] <= last])


def _labelled_clips(folder: Path) -> list[_Labelled]:
    clips = []
    for video in sorted(folder.glob("*.mp4")):
        found, truth = dt.detect(video), io.read_truth(video.with_suffix(".csv"))
        kind = video.stem.rpartition("_")[0]
        tracks = dt.track_table(found)[groups.label_tracks(found, truth) == kind]
        clips.append(
            _Labelled(found, truth, kind, tracks["track"][tracks["count"].argmax()] if len(tracks) else -1)
        )
    return clips


def _verdict(clip: _Labelled, classifier: groups.TrackClassifier, **rule: Any) -> Any:
    if clip.track < 0:
        return {"class": "", "probability": 0}
    tracks = groups.classify_tracks(clip.found, classifier, **rule).tracks
    return tracks[tracks["track"] == clip.track][0]


def _cross_validated(clips: list[_Labelled]) -> list[Any]:
    """Runs of three clips stay together, since neighbours often share a scene."""
    folds = np.arange(len(clips)) // 3 % 5
    models = [
        groups.TrackClassifier.train(clips[i][:2] for i in np.flatnonzero(folds != fold)) for fold in range(5)
    ]
    return [_verdict(clip, models[fold]) for clip, fold in zip(clips, folds, strict=True)]


def _peers() -> dict[str, Any]:
    kinds = (RandomForestClassifier, HistGradientBoostingClassifier)
    return {kind.__name__: kind(class_weight="balanced", random_state=0) for kind in kinds}


def _peer_answers(peer: Any, training: list[_Labelled], test: list[_Labelled]) -> list[str]:
    """On `track_features`, with the mean probability over a track's pieces."""
    values, names = [], []
    for found, truth, _, _ in training:
        features = groups.track_features(found)
        places = np.searchsorted(dt.track_table(found)["track"], features.track)
        labels = groups.label_tracks(found, truth)[places]
        values.append(features.values[labels != ""])
        names.append(labels[labels != ""])
    peer.fit(np.concatenate(values), np.concatenate(names))
    answers = []
    for clip in test:
        features = groups.track_features(clip.found)
        pieces = features.values[features.track == clip.track]
        answers.append(peer.classes_[peer.predict_proba(pieces).mean(axis=0).argmax()] if len(pieces) else "")
    return answers


def _recalls(answers: list[str], clips: list[_Labelled]) -> list[float]:
    """Percent right in each class, and their mean."""
    true = np.array([clip.kind for clip in clips])
    shares = [100 * float(np.mean(np.array(answers)[true == kind] == kind)) for kind in np.unique(true)]
    return [*shares, float(np.mean(shares))]


class _Trial:
    """Posteriors of a logistic regression, for held-out objects and for groups with varied shares."""

    def __init__(self, classes: int, count: int, size: int) -> None:
        rng = np.random.default_rng(0)

        def features(truth: Array) -> Array:
            return np.asarray(rng.normal(2 * np.eye(classes)[truth.ravel()]))

        self.truth = np.arange(1000) % classes
        self.prior = np.full(classes, 1 / classes)
        self.classifier = LogisticRegression().fit(features(self.truth), self.truth)
        self.held_out = self.classifier.predict_proba(features(self.truth))
        members = np.array([rng.choice(classes, size, p=p) for p in rng.dirichlet([2] * classes, count)])
        self.posterior = self.classifier.predict_proba(features(members)).reshape(count, size, classes)

    def ours(self, method: str) -> groups.Composition:
        evidence, held_out = (
            groups.from_posteriors(p, training_prior=self.prior) for p in (self.posterior, self.held_out)
        )
        return groups.composition(evidence, _estimator(method, held_out, self.truth), threads=1)

    def quapy(self, method: str, **adjustment: Any) -> Callable[..., Array]:
        from quapy.method.aggregative import ACC, CC, EMQ, PACC, PCC

        kind = {
            "cc": CC,
            "pcc": PCC,
            "acc": partial(ACC, **adjustment),
            "pacc": partial(PACC, **adjustment),
            "em": EMQ,
        }
        quantifier = kind[method](
            self.classifier, fit_classifier=False, **({} if method == "cc" else {"val_split": None})
        )
        quantifier.train_prevalence = self.prior
        prepare: Callable[[Array], Any] = (
            partial(np.argmax, axis=-1) if method in ("cc", "acc") else np.asarray
        )
        quantifier.aggregation_fit(prepare(self.held_out), self.truth)
        return lambda **options: np.array(
            [quantifier.aggregate(x, **options) for x in prepare(self.posterior)]
        )


def _estimator(method: str, held_out: groups.Evidence, truth: Array) -> groups.Estimator:
    return groups.Estimator(method, held_out=(held_out, truth) if method in ("acc", "pacc") else None)


def _best_times(jobs: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    return dict(zip(jobs, best_seconds(jobs.values()), strict=True))


if __name__ == "__main__":
    run(__doc__, [agreement, speed, large, flocks, thermal, crowds])
