import itertools
from functools import reduce

import numpy as np
import pytest
from scipy import linalg, signal, stats

from dimtarget import fields


def as_matrix(shape, **model):
    units = np.eye(np.prod(shape)).reshape(-1, *shape)
    return np.array([fields.colour(unit, **model).ravel() for unit in units], float).T


def test_the_generator_has_the_kronecker_covariance(each_simd):
    shape, rho = (3, 4, 5), (0.5, 0.8, 0.9)
    w = as_matrix(shape, rho=rho)
    expected = reduce(np.kron, [linalg.toeplitz(r ** np.arange(n)) for r, n in zip(rho, shape, strict=True)])
    np.testing.assert_allclose(w @ w.T, expected, atol=1e-6)


@pytest.mark.parametrize("multiplicity", [2, 3, 5])
@pytest.mark.parametrize("rho", [(0.9, -0.6), (0, 0.98)])
def test_repeated_roots_start_stationary(each_simd, multiplicity, rho):
    w = as_matrix((2 + multiplicity, 19 + multiplicity), rho=rho, multiplicity=multiplicity)
    lags = [
        fields.correlation(n, rho=r, multiplicity=multiplicity) for r, n in zip(rho, (3, 20), strict=True)
    ]
    np.testing.assert_allclose(w @ w.T, np.kron(*map(linalg.toeplitz, lags)), atol=1e-5)


@pytest.mark.parametrize(
    ("multiplicity", "beta", "lags"),
    [(2, 0.0615589, (0.99448, 0.71469)), (3, 0.00711146, (0.99814, 0.84459))],
)
def test_repeated_roots_match_their_closed_forms(multiplicity, beta, lags):
    model = {"rho": 0.9, "multiplicity": multiplicity}
    assert fields.correlation(11, **model)[[1, 10]] == pytest.approx(lags, abs=1e-5)
    assert fields.colour(np.eye(10)[-1], **model)[-1] == pytest.approx(beta, rel=1e-5)
    lines = fields.autoregressive((200_000, 11), rho=(0, 0.9), multiplicity=multiplicity)
    assert lines.var(axis=0)[[0, 1, 10]] == pytest.approx(1, abs=0.012)


def test_white_noise_is_normal_and_independent(each_simd):
    x = fields.autoregressive(2**20, rho=0, seed=5).astype(float)
    assert stats.kstest(x, "norm").pvalue > 1e-3
    assert stats.binomtest(int((x > 3.5).sum()), x.size, stats.norm.sf(3.5)).pvalue > 1e-3
    for y in x, (x * x - 1) / np.sqrt(2):
        lagged = signal.correlate(y, y)[y.size : y.size + 300] / np.sqrt(y.size)
        assert abs(lagged).max() < 4.5
    assert abs(x @ fields.autoregressive(2**20, rho=0, seed=6)) < 4.5 * 2**10


def threefry(counter, key):
    rotations = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)]
    keys = [*key, reduce(int.__xor__, key, 0x1BD11BDA)]
    x = [(c + k) % 2**32 for c, k in zip(counter, key, strict=True)]
    for turn in range(12):
        for a, b, bits in zip((0, 2), (3, 1) if turn % 2 else (1, 3), rotations[turn % 8], strict=True):
            x[a] = (x[a] + x[b]) % 2**32
            x[b] = (x[b] << bits | x[b] >> 32 - bits) % 2**32 ^ x[a]
        if turn % 4 == 3:
            n = turn // 4 + 1
            x = [(x[i] + keys[(n + i) % 5] + n * (i == 3)) % 2**32 for i in range(4)]
    return x


def test_the_numbers_are_box_muller_on_threefry(each_simd):
    blocks = fields.autoregressive(128, rho=0, seed=7 * 2**32 + 1).reshape(2, 2, 2, 16)
    for block, pair, lane in np.ndindex(2, 2, 16):
        first, second = threefry([lane, block, 0, 0], [1, 7, 0, 0])[2 * pair : 2 * pair + 2]
        radius = (-1) ** first * np.sqrt(-2 * np.log((first // 2 + 0.5) / 2**31))
        angle = np.pi * ((second / 2**32 + 0.5) % 1 - 0.5)
        assert complex(*blocks[block, pair, :, lane]) == pytest.approx(radius * np.exp(1j * angle), abs=1e-5)


def test_a_field_is_its_filtered_white_noise(each_simd):
    expected = fields.autoregressive((70, 1101), rho=0).astype(float)
    for axis, rho in enumerate((0.7, -0.95)):
        gain = np.sqrt(1 - rho**2)
        np.moveaxis(expected, axis, 0)[0] /= gain
        expected = signal.lfilter([gain], [1, -rho], expected, axis)
    x = fields.autoregressive((70, 1101), rho=(0.7, -0.95), mean=5, variance=4)
    np.testing.assert_allclose(x, 5 + 2 * expected, atol=1e-4)


def test_a_doubly_stochastic_field_follows_its_hidden_fields(each_simd):
    field = fields.doubly_stochastic((37, 53), mean=3, mean_spread=2, gain_spread=0.3)
    x = fields.autoregressive((37, 53), rho=0).astype(float)
    for lines, rho in (x.T, field.rho[1].T), (x, field.rho[0]):
        for i in range(1, len(lines)):
            lines[i] = rho[i] * lines[i - 1] + np.sqrt(1 - rho[i] ** 2) * lines[i]
    np.testing.assert_allclose(field.values, field.mean + field.gain * x, atol=1e-4)


def test_hidden_fields_have_the_stated_statistics():
    model = {"rho": 0.6, "spread": 0.4, "hidden_rho": 0.7, "mean_spread": 2, "gain_spread": 0.3}
    field = fields.doubly_stochastic(200_000, variance=9, **model)
    hidden = [
        (np.arctanh(field.rho) - np.arctanh(0.6)) / 0.4,
        field.mean / 2,
        np.log(field.gain / 3) / 0.3 + 0.3,
    ]
    np.testing.assert_allclose(np.inner(hidden, hidden) / 200_000, np.eye(3), atol=0.02)
    assert [np.mean(g[1:] * g[:-1]) for g in hidden] == pytest.approx([0.7] * 3, abs=0.02)
    assert np.var(field.values - field.mean) == pytest.approx(9, rel=0.03)


def test_two_passes_keep_the_variance_where_the_habibi_recursion_does_not():
    made = [fields.doubly_stochastic((256, 256), hidden_rho=0.5, seed=seed) for seed in range(10)]
    assert np.mean([field.values**2 for field in made]) == pytest.approx(0.996, abs=0.02)

    b, a = np.stack([field.rho for field in made], axis=-1).astype(float)
    a[:, 0] = b[0] = 0
    x = np.pad(np.sqrt((1 - a * a) * (1 - b * b)), ((1, 0), (1, 0), (0, 0)))
    x *= np.random.default_rng(0).standard_normal(x.shape)
    for diagonal in range(511):
        i = np.arange(max(0, diagonal - 255), min(diagonal, 255) + 1)
        j = diagonal - i
        x[i + 1, j + 1] += a[i, j] * x[i + 1, j] + b[i, j] * (x[i, j + 1] - a[i, j] * x[i, j])
    assert np.mean(x[1:, 1:] ** 2) == pytest.approx(1.031, abs=0.02)


@pytest.mark.parametrize("multiplicity", [1, 3])
def test_frames_are_those_of_the_whole_field(multiplicity):
    model = {"rho": (0.8, 0.5, 0.9), "multiplicity": multiplicity, "mean": 2, "seed": 3}
    frames = list(itertools.islice(fields.autoregressive_frames((9, 21), **model), 6))
    np.testing.assert_allclose(frames, fields.autoregressive((6, 9, 21), **model), atol=1e-5)


def test_doubly_stochastic_frames_are_those_of_the_whole_field():
    model = {"rho": (0.8, 0.5, 0.9), "mean_spread": 1, "gain_spread": 0.2, "seed": 3}
    whole = fields.doubly_stochastic((6, 9, 21), **model)
    for t, frame in zip(range(6), fields.doubly_stochastic_frames((9, 21), **model), strict=False):
        np.testing.assert_allclose(frame.values, whole.values[t], atol=1e-4)
        np.testing.assert_allclose(frame.rho, whole.rho[:, t], atol=1e-5)


@pytest.mark.parametrize("shape", [(300_001,), (131, 2111), (5, 301, 67), (70_001, 2), (1, 1)])
def test_threads_change_no_bit(shape):
    for make in (
        lambda n: fields.autoregressive(shape, multiplicity=2, threads=n),
        lambda n: fields.doubly_stochastic(shape, threads=n).values,
    ):
        assert make(1).tobytes() == make(2).tobytes() == make(8).tobytes()


@pytest.mark.parametrize(
    "make", [fields.autoregressive, fields.doubly_stochastic, fields.autoregressive_frames]
)
@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        (5, {"rho": 1}, "rho must be above -1 and below 1, not 1"),
        (5, {"rho": np.nan}, "rho must be .* not nan"),
        (5, {"rho": (0.1, 0.2, 0.3)}, "rho needs one value"),
        (5, {"variance": -1}, "variance must be"),
        (5, {"mean": np.inf}, "mean must be"),
        (5, {"seed": -1}, "seed must be"),
        ((5, 0), {}, "lengths from 1"),
        ((), {}, "shape must have"),
        ((10**6, 10**6), {}, "at most 2\\^36"),
        (10**30, {}, "at most 2\\^36"),
    ],
)
def test_bad_options_are_named(make, shape, options, message):
    with pytest.raises(ValueError, match=message):
        make(shape, **options)


def test_options_of_the_wrong_kind_are_named():
    with pytest.raises(TypeError, match="variance cannot be 'high'"):
        fields.autoregressive(5, variance="high")
    with pytest.raises(TypeError, match="unknown option 'sigma'"):
        fields.autoregressive_frames(5, sigma=2)


def test_the_additive_model_says_when_it_diverges():
    model = fields.Additive(rho=0.9, spread=5)
    with pytest.raises(ValueError, match="diverged"):
        fields.additive(10_000, model)
    assert abs(fields.additive(10_000, model, limit=0.99).rho).max() == 0.99
