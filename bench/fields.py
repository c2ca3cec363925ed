"""Random fields, their identification and the adaptive predictors, beside their peers."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import gaussianfft
import numpy as np
from numpy.typing import NDArray
from scipy import linalg, signal, stats

from common import Data, best_seconds, print_table, run
from dimtarget import fields, thresholds
from dimtarget.predictors import Predictor
from dimtarget.predictors import _adaptive as predictors

MODEL = fields.Additive()


def gaussianfft_field(side: int) -> object:
    """Exponential correlation with the same range as `lfilter_field`'s."""
    return gaussianfft.simulate(gaussianfft.variogram("exponential", -3 / np.log(0.9)), side, 1.0, side, 1.0)


def lfilter_field(side: int) -> NDArray[Any]:
    x = np.random.default_rng(0).standard_normal((side, side))
    for axis in 0, 1:
        x = signal.lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], x, axis)
    return x


def banded_map(x: NDArray[Any]) -> NDArray[Any]:
    r, u = MODEL.hidden_rho, x[:-1]
    q = MODEL.spread**2 * (1 - r * r)
    bands = np.empty((2, len(u)))
    bands[0], bands[1] = -r / q, (1 + r * r) / q + u * u
    bands[1, [0, -1]] -= r * r / q
    return linalg.solveh_banded(bands, u * (x[1:] - MODEL.rho * u), check_finite=False)


def statsmodels_fit(x: NDArray[Any]) -> Any:
    from statsmodels.tsa.statespace.mlemodel import MLEModel

    class Model(MLEModel):  # type: ignore[misc]
        def update(self, params: Any, **options: Any) -> None:
            m, r, spread, v = super().update(params, **options)
            self["obs_intercept"] = m * x[None, :-1]
            self["transition", 0, 0] = np.tanh(r)
            self["state_cov", 0, 0] = np.exp(2 * spread) / np.cosh(r) ** 2
            self["obs_cov", 0, 0] = np.exp(v)

    model = Model(x[1:], k_states=1, initialization="stationary")
    model["design"], model["selection", 0, 0] = x[None, None, :-1], 1
    start = [x[1:] @ x[:-1] / (x @ x), np.arctanh(0.8), np.log(0.1), 0]
    with warnings.catch_warnings(action="ignore"):
        return model.fit(start, disp=False, return_params=True)


def speed(_: Data) -> None:
    import padasip

    rows = {}

    def compare(name: str, ours: Callable[[], object], peer: Callable[[], object], rounds: int) -> None:
        mine, theirs = best_seconds([ours, peer], rounds)
        rows[name] = 1e3 * mine, 1e3 * theirs, theirs / mine

    for side in 256, 2048:
        ours = functools.partial(fields.autoregressive, (side, side), threads=1)
        compare(f"AR field {side} / lfilter", ours, functools.partial(lfilter_field, side), 7)
    compare("AR field 2048 / gaussianfft", ours, functools.partial(gaussianfft_field, 2048), 2)
    for n in 1000, 10**5, 10**6:
        x = fields.additive(n, MODEL).values
        solve = functools.partial(fields.posterior, x, MODEL, mean=0)
        np.testing.assert_allclose(solve().rho, MODEL.rho + banded_map(x), atol=1e-9)
        compare(f"MAP {n} / solveh_banded", solve, functools.partial(banded_map, x), 15)
    sequences = {
        "additive": fields.additive(10**5, MODEL),
        "tanh": fields.doubly_stochastic(10**5, hidden_rho=0.9),
    }
    for name, field in sequences.items():
        x = field.values.astype(float)
        compare(
            f"identify, {name} / statsmodels",
            functools.partial(fields.identify, x),
            functools.partial(statsmodels_fit, x),
            2,
        )

    image = fields.autoregressive((256, 256), rho=0.5)
    patches = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, "reflect"), (5, 5)).reshape(-1, 25)
    taps, pixels = np.delete(patches, 12, axis=1).astype(float), image.ravel().astype(float)
    for name, stable in ("published", False), ("stable", True):
        compare(
            f"pseudo-gradient, 24 taps, {name} / padasip",
            functools.partial(
                predictors.PseudoGradient(stable=stable, paired=False, step=1e-3).residual, image
            ),
            lambda: padasip.filters.FilterLMS(24, mu=1e-3, w="zeros").run(pixels, taps),
            5,
        )
    small, large = (fields.doubly_stochastic((side, side)).values for side in (256, 1024))
    maps = functools.partial(fields.correlation_maps, rho=0.8, threads=1)
    compare("2-D MAP 256 / itself at 1024", lambda: maps(small), lambda: maps(large), 2)
    print_table("Time on one thread", ["ms", "peer's ms", "ratio"], rows, 2)


def recovery(_: Data) -> None:
    rows = {}
    for r in 0.7, 0.9, 0.97:
        runs = (fields.doubly_stochastic(10**5, hidden_rho=r, seed=seed).values for seed in range(60))
        found, errors = np.array(
            [(fit.hidden_rho, fit.errors.hidden_rho) for fit in map(fields.identify, runs)]
        ).T
        rows[str(r)] = found.mean(), found.std(ddof=1), errors.mean(), np.mean(abs(found - r) < 3 * errors)
    print_table("hidden_rho from 60 sequences", ["mean", "scatter", "stated error", "within 3"], rows, 4)


def stages(_: Data) -> None:
    """The time of each predictor and threshold alone."""
    image = next(fields.Scene().frames()).image
    models: list[Predictor] = [
        predictors.KnownCovariance.autoregressive(0.9),
        predictors.TileLeastSquares(),
        predictors.PerSegment(),
        predictors.PseudoGradient(),
        predictors.DoublyStochastic(),
        predictors.DoublyStochastic(estimator="map"),
    ]
    residual = models[1].residual(image)
    works = [functools.partial(model.residual, image, threads=1) for model in models]
    limits = [thresholds.Gaussian(), thresholds.Windowed(), thresholds.OneLoop(), thresholds.TwoLoop()]
    timed: list[Callable[[], object]] = [
        *works,
        *(functools.partial(t.decide, residual, pfa=1e-4, threads=1) for t in limits),
    ]
    times = zip([*models, *limits], best_seconds(timed, 2), strict=True)
    print_table("One 640 x 512 frame", ["ms"], {repr(stage): [1e3 * t] for stage, t in times}, 1)


def tails(data: Data) -> None:
    """False alarms on real frames without targets, when 1e-4 is asked for."""

    def rate(threshold: thresholds.Threshold, residual: NDArray[Any]) -> float:
        return 1e4 * float(np.mean(residual >= threshold.decide(residual, pfa=1e-4, floor=12**-0.5).level))

    results = {}
    for name, image in data.images("backgrounds").items():
        whole = predictors.PerSegment(classes=1).residual(image)
        results[name] = [
            stats.kurtosis(whole, axis=None, fisher=False),
            rate(thresholds.Gaussian(robust=False), whole),
            rate(thresholds.Windowed(tail="student"), whole),
            rate(thresholds.Windowed(), whole),
            rate(thresholds.Windowed(), predictors.TileLeastSquares().residual(image)),
        ]
    table = np.array(list(results.values()))
    rows = {
        "median": np.median(table, axis=0),
        "expected median": (19.6, 55, 16, 0.8, 0.82),
        "worst": table.max(axis=0),
    }
    rows |= {name: results[name] for name in ("S2_15", "TH_252") if name in results}
    columns = ["kurtosis", "Gaussian", "window", "fitted tail", "fitted tail, tiles"]
    print_table("False alarms in 10,000 pixels", columns, rows, 2)


if __name__ == "__main__":
    run(__doc__, [speed, recovery, stages, tails])
