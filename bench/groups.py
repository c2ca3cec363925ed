"""Recognition of groups: error rates, and agreement with and speed beside QuaPy. It reads no data."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from quapy.method.aggregative import ACC, CC, EMQ, PACC, PCC
from sklearn.linear_model import LogisticRegression

from common import Data, print_table, run
from dimtarget import groups

Array = NDArray[Any]


def errors(_: Data) -> None:
    """Two classes, N(+1, 1) and N(-1, 1), in 60,000 groups of 10."""
    rng = np.random.default_rng(0)
    rows: dict[str, list[float]] = {}
    for share in (rng.beta(0.5, 0.5, (60_000, 1)), 0.5):
        truth = (rng.random((60_000, 10)) >= share).astype(int)
        evidence, held_out = _measure(truth, rng), _measure(known := np.arange(100_000) % 2, rng)
        rules: dict[str, dict[str, Any]] = {
            "each object alone": {},
            "bayes, concentration 1": {"concentration": 1},
            "bayes, fitted concentration": {
                "concentration": groups.fit_concentration(_measure(truth[:500], rng))
            },
            "leave_one_out, concentration 1": {"rule": "leave_one_out", "concentration": 1},
            "soft_removal": {"rule": "soft_removal"},
            "hard_removal": {"rule": "hard_removal"},
        }
        for method in ("cc", "pcc", "acc", "pacc", "mean_matching", "em"):
            rules[f"plug_in, {method}"] = {
                "rule": "plug_in",
                "estimator": _estimator(method, held_out, known),
            }
        for name, options in rules.items():
            rows.setdefault(name, []).append(
                100 * np.mean(groups.recognize(evidence, **options).labels != truth)
            )
    print_table("Errors, %", ["clustered", "independent"], rows, 2)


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


def _measure(truth: Array, rng: np.random.Generator) -> groups.Evidence:
    return groups.from_measurements(rng.normal(1 - 2 * truth), means=[1, -1], variances=[1, 1])


def _estimator(method: str, held_out: groups.Evidence, truth: Array) -> groups.Estimator:
    return groups.Estimator(method, held_out=(held_out, truth) if method in ("acc", "pacc") else None)


def _best_times(jobs: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """CPU seconds of this thread: the best of three interleaved rounds."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(3):
        for name, job in jobs.items():
            start = time.thread_time()
            job()
            best[name] = min(best[name], time.thread_time() - start)
    return best


if __name__ == "__main__":
    run(__doc__, [errors, agreement, speed, large])
