import pickle

import numpy as np
import pytest
from scipy import linalg, ndimage

from dimtarget import fields, theory
from dimtarget.predictors import (
    DoublyStochastic,
    Fixed,
    KnownCovariance,
    PerSegment,
    PseudoGradient,
    TileLeastSquares,
    TrainingChannel,
)
from dimtarget.thresholds import Windowed
from reference_fields import default_field

ALL = [
    lambda: KnownCovariance.autoregressive(0.9, noise_variance=0.01, frames=2, frame_rho=0.5),
    TileLeastSquares,
    PerSegment,
    PseudoGradient,
    lambda: PseudoGradient(rule="sign", decay=1e4),
    DoublyStochastic,
    lambda: DoublyStochastic(estimator="map"),
]
CROSS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]) / 4


def noisy(shape, seed=0, noise=0.01, **model):
    x = fields.autoregressive(shape, seed=seed, **model)
    return x + np.random.default_rng(seed).normal(0, noise**0.5, shape)


def neighbours(x, radius, paired):
    side = 2 * radius + 1
    patches = np.lib.stride_tricks.sliding_window_view(np.pad(x, radius, "reflect"), (side, side))
    u = np.delete(patches.reshape(*x.shape, -1), side**2 // 2, axis=-1)
    return (u + u[..., ::-1])[..., : side**2 // 2] / 2 if paired else u


def test_the_known_predictor_of_a_separable_field_has_its_closed_form():
    x, c = noisy((30, 41)), 0.9 / 1.81
    expected = ndimage.correlate(x - x.mean(), np.outer([-c, 1, -c], [-c, 1, -c]), mode="mirror")
    np.testing.assert_allclose(KnownCovariance.autoregressive(0.9, radius=2).residual(x), expected, atol=1e-5)
    np.testing.assert_allclose(
        Fixed(CROSS).residual(x), x - ndimage.correlate(x, CROSS, mode="mirror"), atol=1e-5
    )


def test_earlier_frames_bring_the_residual_down_to_the_theory():
    predictor = KnownCovariance.autoregressive(
        (0.9, 0.6), noise_variance=0.01, radius=3, frames=3, frame_rho=0.9
    )
    clutter = theory.Clutter(rho=(0.9, 0.6), noise_variance=0.01)
    for t, frame in enumerate(noisy((4, 300, 300), rho=(0.9, 0.9, 0.6))):
        limit = theory.limit(clutter, frames=min(t + 1, 3), frame_rho=0.9, margin=3)
        assert predictor.residual(frame)[3:-3, 3:-3].var() == pytest.approx(limit.deflection**-2, rel=0.03)


def test_a_drifting_field_is_predicted_from_the_side_it_comes_from():
    table = np.zeros((2, 5, 5))
    table[0, 2, 2], table[1, 2, 3] = 1, 0.99
    predictor, x = KnownCovariance(table, mean=0), noisy((20, 31), rho=0)
    predictor.residual(x[:, :-1])
    np.testing.assert_allclose(predictor.residual(x[:, 1:])[:, :-1], 0.01 * x[:, 1:-1], atol=1e-5)


@pytest.mark.parametrize("radius", [1, 2, 3])
def test_tiles_are_least_squares(each_simd, radius):
    x = noisy((42, 57))
    u = neighbours(x, radius, paired=True)
    y, u = x - u.mean(axis=-1), u - u.mean(axis=-1, keepdims=True)
    residual = TileLeastSquares(radius=radius, tile=20).residual(x)
    for r, c in np.ndindex(2, 3):
        tile = np.s_[21 * r : 21 * r + 21, 19 * c : 19 * c + 19]
        weights = linalg.lstsq(u[tile].reshape(21 * 19, -1), y[tile].ravel(), cond=1e-9)[0]
        np.testing.assert_allclose(residual[tile], y[tile] - u[tile] @ weights, atol=3e-3)


@pytest.mark.parametrize("rule", ["linear", "sign"])
@pytest.mark.parametrize("stable", [False, True])
@pytest.mark.parametrize(("radius", "paired"), [(1, True), (2, False), (3, True), (3, False)])
def test_the_pseudo_gradient_is_its_recursion(each_simd, rule, stable, radius, paired):
    frames = noisy((2, 9, 19), rho=0.5)
    predictor = PseudoGradient(radius=radius, rule=rule, step=0.005, decay=200, stable=stable, paired=paired)
    taps = neighbours(frames[0], radius, paired).shape[-1]
    weights, power, n = np.full(taps, 0 if stable else 1 / taps, float), 0, 0
    for x in frames:
        expected, samples = np.empty_like(x), neighbours(x, radius, paired)
        for r, i in np.ndindex(x.shape):
            c = -1 - i if r % 2 else i
            y, u, step = x[r, c], samples[r, c], 0.005 / (1 + n / 200)
            if stable:
                y, u = y - u.mean(), u - u.mean()
                power = power + 0.01 * (u @ u - power) if n else u @ u
                step /= np.sqrt(power) if rule == "sign" else power + u @ u
            expected[r, c] = error = y - weights @ u
            weights += step * (np.sign(error) if rule == "sign" else error) * u
            n += 1
        np.testing.assert_allclose(predictor.residual(x), expected, atol=1e-4)


def graded(noise):
    """Fields whose correlation grows from 0.9 to 0.99 down the rows, and the known predictor's residuals."""
    rng, rho = np.random.default_rng(0), np.linspace(0.9, 0.99, 128)
    x = rng.standard_normal((20, 128, 128))
    for i in range(1, 128):
        x[..., i] = rho * x[..., i - 1] + np.sqrt(1 - rho**2) * x[..., i]
    for i in range(1, 128):
        x[:, i] = rho[i] * x[:, i - 1] + np.sqrt(1 - rho[i] ** 2) * x[:, i]
    x += rng.normal(0, noise**0.5, x.shape)
    known = np.empty_like(x)
    for i, r in enumerate(rho):
        predictor = KnownCovariance.autoregressive(r, noise_variance=noise, mean=0)
        band = x[:, [abs(i - 1), i, i + 1 if i < 127 else 126]].reshape(60, 128)
        known[:, i] = predictor.residual(band)[1::3]
    return x, known


def excess(residuals, known, inside=np.s_[:, 16:-1, 1:-1]):
    return 100 * (np.mean(np.square(residuals)[inside]) / np.mean(known[inside] ** 2) - 1)


@pytest.mark.parametrize(
    ("noise", "expected", "tolerance"),
    [(0.01, (6.7, -0.3, -0.1, -0.8), (2, 0.5, 0.5, 0.5)), (0, (52, 0.8, 1.3, -0.1), (10, 0.3, 0.3, 0.3))],
)
def test_excess_variance_over_the_known_predictor(noise, expected, tolerance):
    x, known = graded(noise)
    makers = [
        lambda: PseudoGradient(radius=1, stable=False),
        lambda: PseudoGradient(radius=1),
        lambda: PseudoGradient(radius=1, rule="sign"),
        lambda: TileLeastSquares(radius=1),
    ]
    found = [excess([make().residual(frame) for frame in x], known) for make in makers]
    np.testing.assert_array_less(abs(np.subtract(found, expected)), tolerance, err_msg=str(found))


def test_tiles_fitted_on_another_field_do_nearly_as_well():
    x, known = graded(0.01)
    predictor, residuals = TileLeastSquares(radius=1, memory=0), []
    for other, frame in zip(np.roll(x, 1, axis=0), x, strict=True):
        predictor.residual(other)
        residuals.append(predictor.frozen().residual(frame))
    assert excess(residuals, known) == pytest.approx(0.5, abs=0.5)


@pytest.mark.parametrize(("step", "offset"), [(1, 0), (0.01, 100)])
def test_the_published_rule_reports_divergence_and_keeps_its_weights(step, offset):
    predictor = PseudoGradient(radius=1, stable=False, step=step)
    with pytest.raises(ValueError, match="diverged with step"):
        predictor.residual(noisy((128, 128)) + offset)
    assert predictor.state["weights"] == [0.25] * 4


def test_segments_get_their_own_predictors():
    right, gains = [], []
    for seed in range(10):
        x = np.hstack(
            [fields.autoregressive((128, 64), rho=r, seed=2 * seed + (r > 0.5)) for r in (0.5, 0.95)]
        )
        one, two = (PerSegment(radius=1, classes=n, centred=False) for n in (1, 2))
        gains.append(np.mean(one.residual(x)[:, -54:] ** 2) / np.mean(two.residual(x)[:, -54:] ** 2))
        right.append(np.mean(two.labels == (np.arange(128) < 64)))
    assert np.mean(right) == pytest.approx(0.949, abs=0.01)
    assert np.mean(gains) == pytest.approx(2.1, abs=0.2)


def windowed(residual):
    return residual / Windowed(tail="student").decide(residual, pfa=1e-3).level


def weighted_by_variance(x, rho):
    """The precision-weighted statistic and its deviation, which are exact if `rho` is true."""
    b, a = rho
    weight = 1 / ((1 - a * a) * (1 - b * b))
    e = weight * (x - a * np.roll(x, 1, 1) - b * np.roll(x, 1, 0) + a * b * np.roll(x, (1, 1), (0, 1)))

    def adjoint(y, a, b):
        return y + np.roll(a * y, -1, 1) + np.roll(b * y, -1, 0) + np.roll(a * b * y, (-1, -1), (0, 1))

    return adjoint(e, -a, -b), np.sqrt(adjoint(weight, a * a, b * b))


@pytest.mark.parametrize(
    ("pd", "statistic"),
    [
        (0.01, lambda x, _: KnownCovariance.autoregressive(0.8, mean=0).residual(x)),
        (0.44, lambda x, _: windowed(KnownCovariance.autoregressive(0.8, mean=0).residual(x))),
        (0.45, lambda x, _: windowed(DoublyStochastic(rho=0.8, mean=0).residual(x))),
        (0.47, lambda x, _: windowed(DoublyStochastic(estimator="map", rho=0.8, mean=0).residual(x))),
        (0.18, lambda x, _: windowed(fields.kalman_image(x, rho=0.8, mean=0).error)),
        (
            0.02,
            lambda x, _: windowed(
                weighted_by_variance(x, fields.correlation_maps(x, rho=0.8, mean=0).rho)[0]
            ),
        ),
        (0.59, lambda x, rho: np.divide(*weighted_by_variance(x, rho))),
    ],
)
def test_detection_in_doubly_stochastic_clutter(pd, statistic):
    made, points = [default_field(seed) for seed in range(20)], np.zeros((128, 128))
    points[16:113:16, 16:113:16] = 0.7
    level = np.quantile([statistic(f.values, f.rho)[8:-8, 8:-8] for f in made], 1 - 1e-3)
    found = [statistic(f.values + points, f.rho)[points > 0] >= level for f in made]
    assert np.mean(found) == pytest.approx(pd, abs=0.06)


def test_the_training_channel_finds_the_best_weights():
    response = ndimage.correlate(np.pad(np.ones((3, 3)), 1), np.pad([[1]], 1) - CROSS, mode="constant")
    line = linalg.toeplitz(0.9 ** np.arange(7))
    filters = np.array(
        [np.pad(np.pad([[1]], 1) - CROSS, ((r, 4 - r), (c, 4 - c))).ravel() for r, c in np.ndindex(5, 5)]
    )
    covariance = filters @ (np.kron(line, line) + 0.01 * np.eye(49)) @ filters.T

    def deflection(weights):
        c = weights.ravel()
        return c @ response.ravel() / np.sqrt(c @ covariance @ c)

    start = TrainingChannel(np.ones((3, 3))).state["weights"]
    best = linalg.solve(covariance, response.ravel())
    assert [deflection(c) for c in (start, response, best)] == pytest.approx([4.311, 4.456, 6.558], abs=0.001)
    for method, expected, tolerance in ("direct", 6.557, 0.005), ("recursive", 6.49, 0.05):
        channels = [TrainingChannel(np.ones((3, 3)), method=method) for _ in range(10)]
        found = [
            deflection(c.update(Fixed(CROSS), noisy((256, 256), seed))) for seed, c in enumerate(channels)
        ]
        assert np.mean(found) == pytest.approx(expected, abs=tolerance)
        assert np.mean([c.deflection for c in channels]) == pytest.approx(expected, abs=0.1)
        np.testing.assert_allclose(channels[0].state["response"], response, atol=1e-4)


def test_the_training_channel_leaves_the_predictor_alone_and_pickles():
    predictor, channel = PseudoGradient(), TrainingChannel(np.ones((3, 3)), method="recursive")
    before = predictor.state
    start = channel.update(predictor, np.ones((64, 64)))
    assert (channel.update(predictor, noisy((64, 64))) != start).any()
    assert predictor.state == before
    copy, x = pickle.loads(pickle.dumps(channel)), noisy((64, 64), 1)
    np.testing.assert_array_equal(copy.update(predictor, x), channel.update(predictor, x))


@pytest.mark.parametrize("make", ALL)
def test_state_carries_on_through_clones_and_pickles_on_any_threads(make):
    predictor, x = make(), noisy((100, 131))
    predictor.residual(noisy((100, 131), 1, rho=0.3))
    copies = predictor.clone(), pickle.loads(pickle.dumps(predictor))
    residual = predictor.residual(x, threads=1)
    for copy in copies:
        np.testing.assert_array_equal(copy.residual(x, threads=8), residual)
    assert (residual != make().residual(x)).any()


@pytest.mark.parametrize("make", ALL)
def test_scale_and_offset_carry_through(make):
    x = np.round(30 * noisy((64, 80)))
    residual = make().residual(x)
    assert residual.std() < 0.4 * x.std()
    for scale in 2.0**-40, 2.0**40:
        np.testing.assert_allclose(make().residual(scale * (x + 60_000)) / scale, residual, atol=0.01)


@pytest.mark.parametrize("make", ALL)
def test_flat_tiny_and_resized_frames(make):
    predictor = make()
    assert not predictor.residual(np.full((40, 50), 7)).any()
    for shape in (1, 1), (1, 37), (41, 2), (33, 65):
        residual = predictor.residual(noisy(shape))
        assert residual.shape == shape
        assert np.isfinite(residual).all()
    with pytest.raises(ValueError, match="finite"):
        predictor.residual([[1, np.nan]])
    with pytest.raises(ValueError, match="not empty"):
        predictor.residual(np.empty((0, 4)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Fixed(np.ones((2, 3))), "odd sides"),
        (lambda: KnownCovariance(np.ones((3, 3))), "4 radius"),
        (lambda: KnownCovariance(-np.ones((5, 5))), "positive definite"),
        (lambda: KnownCovariance.autoregressive(1), "rho must be"),
        (lambda: TileLeastSquares(radius=4), "radius must be"),
        (lambda: TileLeastSquares().frozen().residual(np.ones((9, 9))), "frozen"),
        (lambda: TileLeastSquares().residual([[1e-25]]), "scale it"),
        (lambda: PseudoGradient().residual([[1e25]]), "scale it"),
        (lambda: PerSegment(classes=0), "classes must be"),
        (lambda: PseudoGradient(step=np.nan), "step must be"),
        (lambda: DoublyStochastic(estimator="guess"), "not one of filter, map"),
        (lambda: TrainingChannel(np.zeros((3, 3))), "all 0"),
        (lambda: TrainingChannel([[1]]).deflection, "no frame yet"),
        (lambda: TrainingChannel([[1]]).update(Fixed(CROSS), np.ones((5, 50))), "at least 9 x 9"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
