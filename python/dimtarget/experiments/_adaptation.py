"""The results of Vasiliev and Krasheninnikov (1995) on detection, and of Dementiev (2019) on fields."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from dimtarget import fields
from dimtarget.experiments._study import Measures, Options, Study
from dimtarget.predictors import KnownCovariance, Predictor, PseudoGradient, TileLeastSquares
from dimtarget.thresholds import OneLoop, Threshold, TwoLoop

_SIDE = 128
_PREDICTORS: dict[str, Callable[[], Predictor]] = {
    "published": lambda: PseudoGradient(radius=1, stable=False),
    "linear": lambda: PseudoGradient(radius=1),
    "sign": lambda: PseudoGradient(radius=1, rule="sign"),
    "tiles": lambda: TileLeastSquares(radius=1),
}
_THRESHOLDS: dict[str, Callable[[], Threshold]] = {
    "two_loops": lambda: TwoLoop(unit=1, median=1, factor=3),
    "one_loop": lambda: OneLoop(step=1, unit=1, level=3),
}


def _graded_field(rho: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    """A field of unit variance whose correlation along both axes is `rho[row]`."""
    white = random.standard_normal((len(rho), len(rho)))
    field = np.array([fields.colour(row, rho=r) for row, r in zip(white, rho, strict=True)], np.float64)
    for i, r in enumerate(rho[1:], 1):
        field[i] = r * field[i - 1] + np.sqrt(1 - r**2) * field[i]
    return field


def _prediction_trial(seed: int, options: Options) -> Measures:
    random, rho, noise = np.random.default_rng(seed), np.linspace(0.9, 0.99, _SIDE), options["noise_variance"]
    if noise < 0:
        raise ValueError(f"noise_variance must be at least 0, not {noise}")
    image = _graded_field(rho, random) + random.normal(0, noise**0.5, (_SIDE, _SIDE))
    rows = range(16, _SIDE - 1)  # after the start-up, and with all neighbours present
    known = [
        KnownCovariance.autoregressive(rho[i], noise_variance=noise, mean=0).residual(image[i - 1 : i + 2])[1]
        for i in rows
    ]
    adaptive = _PREDICTORS[options["rule"]]().residual(image, threads=1)[rows]
    return {"excess": 100 * (np.square(adaptive)[:, 1:-1].mean() / np.square(known)[:, 1:-1].mean() - 1)}


def _threshold_trial(seed: int, options: Options) -> Measures:
    frames, pfa, settled = 60, options["pfa"], 10
    deviation = np.linspace(1, 2, _SIDE)[:, None] * np.resize([1, 10**0.5], frames)[:, None, None]
    clip = deviation * np.random.default_rng(seed).standard_normal((frames, _SIDE, _SIDE))
    threshold = _THRESHOLDS[options["rule"]]()
    alarms = np.array([np.sum(frame >= threshold.decide(frame, pfa=pfa).level) for frame in clip])
    low, high = stats.binom.interval(0.95, _SIDE**2, pfa)
    inside = (low <= alarms) & (alarms <= high)
    locked = np.lib.stride_tricks.sliding_window_view(inside, 5).all(axis=1)
    return {
        "frames_to_lock": float(locked.argmax()) if locked.any() else math.nan,
        "inside": 100 * inside[settled:].mean(),
    }


def _identification_trial(seed: int, options: Options) -> Measures:
    model = fields.Additive(hidden_rho=options["hidden_rho"])
    sequence = fields.additive(options["length"], model, seed=seed).values
    limit = {} if options["rule"] == "likelihood" else {"max_iterations": options["steps"]}
    fit = fields.identify(sequence, method=options["rule"], known=model, **limit)
    return {"estimate": fit.additive.hidden_rho}


PREDICTION = Study(
    _prediction_trial,
    {"rule": tuple(_PREDICTORS), "noise_variance": 0.01},
    {"excess": "Residual variance over the known predictor's (%)"},
)
THRESHOLD = Study(
    _threshold_trial,
    {"rule": tuple(_THRESHOLDS), "pfa": 1e-3},
    {
        "frames_to_lock": "Frames before five in the 95% interval",
        "inside": "Frames inside it, after the tenth (%)",
    },
)
IDENTIFICATION = Study(
    _identification_trial,
    {
        "rule": ("published", "published_sign", "em", "likelihood"),
        "steps": 30,
        "hidden_rho": 0.9,
        "length": 100_000,
    },
    {"estimate": "Estimate of hidden_rho"},
)
