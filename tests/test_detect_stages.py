"""Predictor and threshold objects inside `detect` and `Detector`."""

import pickle

import numpy as np
import pytest

import dimtarget as dt
from dimtarget import predictors, thresholds

SHAPE = (96, 128)
ROWS, COLS = np.indices(SHAPE)
LAGS = 0.95 ** abs(np.arange(-4, 5))


def clutter(seed):
    return 10 * dt.fields.autoregressive(SHAPE, rho=0.95, seed=seed).astype(float)


def point(row, col, peak):
    return peak * np.exp(-((ROWS - row) ** 2 + (COLS - col) ** 2) / 1.28)


PREDICTORS = {
    "fixed": lambda: predictors.Fixed([[0, 0.25, 0], [0.25, 0, 0.25], [0, 0.25, 0]]),
    "known": lambda: predictors.KnownCovariance(np.outer(LAGS, LAGS)),
    "tile": predictors.TileLeastSquares,
    "segment": predictors.PerSegment,
    "linear": predictors.PseudoGradient,
    "sign": lambda: predictors.PseudoGradient(rule="sign"),
    "doubly stochastic": predictors.DoublyStochastic,
    "uniform": predictors.Uniform,
    "tree": lambda: predictors.Tree.train(clutter(9)),
    "rbf": lambda: predictors.RBF.train(clutter(9)),
}
THRESHOLDS = [thresholds.Gaussian, thresholds.Windowed, thresholds.OneLoop, thresholds.TwoLoop]


def finds_the_point(sign=1, **options):
    found = dt.detect(clutter(0) + point(60.3, 70.6, 40 * sign), pfa=1e-3, **options)
    best = found[:2][found[:2]["amplitude"] * sign > 0]
    return np.any(np.hypot(best["row"] - 60.3, best["col"] - 70.6) < 0.5)


@pytest.mark.parametrize("adapt_weights", [False, True])
@pytest.mark.parametrize("name", PREDICTORS)
def test_each_predictor_plugs_in(name, adapt_weights):
    assert finds_the_point(predictor=PREDICTORS[name](), adapt_weights=adapt_weights)


@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_each_threshold_plugs_in(threshold):
    assert finds_the_point(threshold=threshold())
    assert finds_the_point(
        -1, threshold=threshold(), predictor=predictors.TileLeastSquares(), polarity="dark"
    )


def last_scores(frames, **options):
    """A template has no blobs beside it, so all rows pass through the chosen stages."""
    options["template"] = point(2, 2, 1)[:5, :5]
    detector = dt.Detector(pfa=1e-3, **options)
    return [detector.push(frame) for frame in frames][-1]["score"]


@pytest.mark.parametrize(
    "stages",
    [
        lambda memory: {
            "predictor": predictors.TileLeastSquares(memory=memory),
            "threshold": thresholds.Gaussian(memory=0),
        },
        lambda memory: {
            "predictor": predictors.PerSegment(memory=memory),
            "threshold": thresholds.Gaussian(memory=0),
        },
        lambda memory: {"threshold": thresholds.Gaussian(memory=memory)},
        lambda memory: {"threshold": thresholds.Windowed(memory=memory)},
    ],
)
def test_memory_matters_from_the_second_frame_of_a_stream(stages):
    frames = [clutter(seed) + point(40, 50, 30) for seed in range(3)]
    for count, same in ((1, True), (3, False)):
        short, long = (last_scores(frames[:count], **stages(memory)) for memory in (0, 0.9))
        assert np.array_equal(short, long) == same


def through_a_stream(**stages):
    """The rows of one frame by itself, and as the last of a stream."""
    before = pickle.dumps(stages)
    frames = clutter(0) + point(40, 50, 30) + np.random.default_rng(0).normal(0, 0.1, (6, *SHAPE))
    counts = len(last_scores(frames[-1:], **stages)), len(last_scores(frames, **stages))
    assert pickle.dumps(stages) == before  # the detector works on copies
    return counts


def test_slow_weights_go_on_converging_through_a_stream():
    alone, last = through_a_stream(
        predictor=predictors.PseudoGradient(step=3e-4), threshold=thresholds.Gaussian(deviation=2)
    )
    assert alone > 100 and last < 5


def test_a_level_that_starts_too_high_comes_down_through_a_stream():
    alone, last = through_a_stream(threshold=thresholds.OneLoop(level=20, unit=10, step=1))
    assert alone == 0 and last > 0


STAGES = [{"predictor": predictors.TileLeastSquares()}, {"threshold": thresholds.Gaussian()}]


@pytest.mark.parametrize("stage", STAGES, ids=["predictor", "threshold"])
def test_a_chosen_stage_keeps_blobs_and_bands(stage):
    rng = np.random.default_rng(0)
    blob = 30 * np.exp(-((ROWS - 50) ** 2 + (COLS - 60) ** 2) / 50)
    (row,) = dt.detect(rng.normal(size=SHAPE) + blob, **stage)
    assert row["size"] == pytest.approx(5 * 2.355, rel=0.1)

    colour = (
        3 * clutter(1)[..., None] + rng.normal(size=(*SHAPE, 3)) + point(30, 90, 20)[..., None] * [1, 0, -1]
    )
    best = dt.detect(colour, channel_axis=-1, **stage)[0]
    assert np.hypot(best["row"] - 30, best["col"] - 90) < 1


@pytest.mark.parametrize(
    "stage", [{"predictor": predictors.Uniform()}, STAGES[1]], ids=["predictor", "threshold"]
)
def test_a_chosen_stage_keeps_the_sums_along_paths(stage):
    rng = np.random.default_rng(0)
    frames = np.array([rng.normal(size=SHAPE) + point(20 + t, 20 + 1.5 * t, 2.8) for t in range(50)])

    def share_seen(rows):
        return (
            np.sum(
                (rows["frame"] >= 20)
                & (np.hypot(rows["row"] - 20 - rows["frame"], rows["col"] - 20 - 1.5 * rows["frame"]) < 2.5)
            )
            / 30
        )

    assert sum(len(dt.detect(frame, **stage)) for frame in frames) < 15
    assert share_seen(dt.detect(frames, **stage)) > 0.75
