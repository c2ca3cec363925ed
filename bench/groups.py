"""Recognition of groups: QuaPy beside it, and tracks' classes. Only `thermal` reads data."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss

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
    """Each clip is judged by models trained on all the others. Tracks outside the boxes are left out."""
    videos = sorted((data.folder / "thermal-clips").glob("*.mp4"))
    clips = [(_rows_of(video), io.read_truth(video.with_suffix(".csv"))) for video in videos]
    pieces, piece_track, true, clip_of = _labelled_pieces(clips)
    classes, true = np.unique(true, return_inverse=True)
    answers: dict[str, list[Array]] = {}
    for held, (found, truth) in enumerate(clips):
        ours = groups.TrackClassifier.train(clips[:held] + clips[held + 1 :], false_tracks=False)
        real = np.isin(groups.label_tracks(found, truth), classes)
        tracks, seen = np.flatnonzero(clip_of == held), clip_of[piece_track] != held
        shares = np.bincount(true[clip_of != held]) / np.sum(clip_of != held)
        posteriors = {"majority class": np.tile(shares, (len(tracks), 1))}
        for peer in (RandomForestClassifier(random_state=0), HistGradientBoostingClassifier(random_state=0)):
            peer.fit(pieces[seen], true[piece_track[seen]])
            means = [peer.predict_proba(pieces[piece_track == track]).mean(axis=0) for track in tracks]
            posteriors[type(peer).__name__] = np.array(means)
        for name, concentration in {"dimtarget, alone": math.inf, "dimtarget, in groups": None}.items():
            posteriors[name] = groups.classify_tracks(found, ours, concentration=concentration).posterior[
                real
            ]
        for name, posterior in posteriors.items():
            answers.setdefault(name, []).append(posterior)
    rows = {name: _grades(np.concatenate(parts), true) for name, parts in answers.items()}
    counts = ", ".join(f"{count} {name}" for count, name in zip(np.bincount(true), classes, strict=True))
    columns = ["accuracy", "mean over classes", "mean confidence", "calibration error", "log-loss"]
    print_table(f"Tracks of {len(clips)} thermal clips: {counts}", columns, rows, 3)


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


def _rows_of(video: Path) -> Array:
    detector = dt.Detector()
    return np.concatenate(
        [detector.push(np.atleast_3d(frame.pixels).mean(axis=-1)) for frame in io.read_frames(video)]
    )


def _labelled_pieces(clips: list[Clip]) -> tuple[Array, Array, Array, Array]:
    """Of the tracks in boxes: each piece's features and track, and each track's class and clip."""
    pieces, tracks = [], []
    for clip, (found, truth) in enumerate(clips):
        features = groups.track_features(found)
        for track, name in zip(
            dt.track_table(found)["track"], groups.label_tracks(found, truth), strict=True
        ):
            if name not in ("", groups.FALSE_TRACK):
                pieces.append(features.values[features.track == track])
                tracks.append((name, clip))
    names, clip_of = map(np.array, zip(*tracks, strict=True))
    return np.concatenate(pieces), np.repeat(np.arange(len(pieces)), list(map(len, pieces))), names, clip_of


def _grades(posterior: Array, true: Array) -> list[float]:
    """The calibration error is the mean gap between confidence and accuracy, in five bins of confidence."""
    answer, confidence = posterior.argmax(axis=1), posterior.max(axis=1)
    right = answer == true
    gaps = np.bincount(np.minimum(5 * confidence, 4).astype(int), confidence - right)
    balanced = balanced_accuracy_score(true, answer)
    return [
        right.mean(),
        balanced,
        confidence.mean(),
        np.abs(gaps).sum() / len(true),
        log_loss(true, posterior),
    ]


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
