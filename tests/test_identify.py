import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import linalg, sparse, stats

from dimtarget import fields
from dimtarget.cli import main
from dimtarget.fields import Additive
from reference_fields import default_field, two_passes

BASE = Additive(rho=0.5, hidden_rho=0.9, spread=0.2, innovation_variance=1)
N = 100_000


def rms(x):
    return np.sqrt(np.mean(np.square(x)))


def with_hidden_rho(r):
    """BASE with the same hidden innovations."""
    return replace(BASE, hidden_rho=r, spread=np.sqrt(0.0076 / (1 - r * r)))


@pytest.fixture(scope="module")
def base():
    return [fields.additive(N, BASE, seed=seed) for seed in range(10)]


@pytest.fixture(scope="module")
def images():
    return [default_field(seed) for seed in range(10)]


def test_the_worked_example():
    x, model = [1, 2, 1, -1, -2], replace(BASE, spread=np.sqrt(0.1 / 0.19))
    rho, variance = fields.posterior(x, model, mean=0)
    assert rho - 0.5 == pytest.approx([0.24269, 0.12995, 0.07641, 0.19888], abs=1e-5)
    assert variance == pytest.approx([0.17635, 0.12764, 0.16026, 0.19819], abs=1e-5)
    assert fields.kalman(x, model, mean=0).deviance == pytest.approx(15.321213, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_recursions_equal_dense_gaussian_conditioning(seed):
    rng = np.random.default_rng(seed)
    m, r, spread, v = *rng.uniform(-0.95, 0.95, 2), *rng.uniform(0.1, 2, 2)
    model, x = Additive(rho=m, hidden_rho=r, spread=spread, innovation_variance=v), rng.normal(size=41)
    u, y, prior = x[:-1], x[1:] - m * x[:-1], spread**2 * linalg.toeplitz(r ** np.arange(40))
    covariance = np.outer(u, u) * prior + v * np.eye(40)
    gain = prior * u @ linalg.inv(covariance)
    rho, variance = fields.posterior(x + 7, model, mean=7)
    np.testing.assert_allclose(rho, m + gain @ y, atol=1e-9)
    np.testing.assert_allclose(variance, np.diag(prior - gain * u @ prior), atol=1e-9)
    filtered = fields.kalman(x, model, mean=0)
    assert filtered.deviance == pytest.approx(-2 * stats.multivariate_normal(cov=covariance).logpdf(y))
    assert filtered.rho[-1] == pytest.approx(rho[-1])


def test_the_smoother_beats_the_filter_and_knows_its_error(base):
    smoothed = [fields.posterior(x.values, BASE) for x in base]
    truth = np.array([x.rho[:-1] for x in base])
    assert rms([p.rho for p in smoothed] - truth) == pytest.approx(0.168, abs=0.002)
    assert np.sqrt(np.mean([p.variance for p in smoothed])) == pytest.approx(0.168, abs=0.002)
    assert rms([fields.kalman(x.values, BASE).rho for x in base] - truth) == pytest.approx(0.180, abs=0.002)


def test_the_published_method_passes_the_truth_and_goes_on(base):
    exact = fields.identify(base[0].values, method="published", known=BASE)
    assert exact.trace[:3] == pytest.approx([0.900, 0.992, 0.996], abs=0.005)
    assert exact.additive.hidden_rho == pytest.approx(0.9964, abs=0.001)
    assert "inconsistent" in exact.report
    sign = fields.identify(base[0].values, method="published_sign", known=BASE, max_iterations=30)
    assert sign.trace[:6] == pytest.approx([0.700, 0.800, 0.867, 0.917, 0.957, 0.990], abs=0.001)
    assert sign.trace[29] == pytest.approx(0.99, abs=0.01)
    assert not sign.converged


@pytest.mark.parametrize(("r", "expected", "tolerance"), [(0.5, 0.52, 0.04), (0.7, 0.71, 0.02)])
def test_only_the_likelihood_follows_the_truth(r, expected, tolerance):
    model = with_hidden_rho(r)
    runs = [fields.additive(N, model, seed=seed).values for seed in range(10)]
    published = fields.identify(runs[0], method="published", known=model)
    assert published.additive.hidden_rho == pytest.approx(0.9956, abs=0.001)
    found = [fields.identify(x, known=model).additive.hidden_rho for x in runs]
    assert np.mean(found) == pytest.approx(expected, abs=tolerance)


def test_the_accuracy_of_the_additive_likelihood(base):
    alone = [fields.identify(x.values, known=BASE).additive.hidden_rho for x in base]
    fits = [fields.identify(x.values) for x in base]
    assert {fit.family for fit in fits} == {"additive"}
    m, r, spread, v = np.array([list(vars(fit.additive).values()) for fit in fits]).T
    assert rms(np.subtract(alone, 0.9)) == pytest.approx(0.003, rel=0.5)
    assert rms(r - 0.9) == pytest.approx(0.005, rel=0.5)
    assert [m.mean(), spread.mean(), v.mean()] == pytest.approx([0.498, 0.201, 1.002], abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_em_reaches_the_likelihood(seed):
    x = fields.additive(10_000, BASE, seed=seed).values
    assert fields.identify(x, method="em", known=BASE).additive.hidden_rho == pytest.approx(
        fields.identify(x, known=BASE).additive.hidden_rho, abs=0.001
    )


def test_the_fit_is_the_minimum_of_the_exact_deviance(each_simd, base):
    x = 50 + 3 * base[1].values
    fit = fields.identify(x, family="additive")
    least = fields.kalman(x, fit.additive).deviance
    assert fit.deviance == pytest.approx(least, abs=0.1)
    for name, value in vars(fit.additive).items():
        for factor in 0.99, 1.01:
            assert fields.kalman(x, replace(fit.additive, **{name: factor * value})).deviance > least


def test_the_tanh_deviance_is_that_of_a_fine_grid(each_simd):
    x = fields.doubly_stochastic(3000, hidden_rho=0.9).values.astype(float)
    fit = fields.identify(x, family="tanh")
    x -= fit.mean
    g = np.linspace(-5, 5, 101)
    rho = np.tanh(np.arctanh(fit.rho) + fit.spread * g)
    moves = stats.norm.pdf(g, fit.hidden_rho * g[:, None], np.sqrt(1 - fit.hidden_rho**2)) * 0.1
    chance, deviance = stats.norm.pdf(g) * 0.1, 0
    for density in stats.norm.pdf(x[1:, None], rho * x[:-1, None], np.sqrt(fit.variance * (1 - rho**2))):
        deviance -= 2 * np.log(chance @ density)
        chance = chance * density @ moves / (chance @ density)
    assert fit.deviance == pytest.approx(deviance, abs=2)


@pytest.mark.parametrize("hidden_rho", [0.7, 0.9, 0.97])
@pytest.mark.parametrize("family", ["tanh", "additive"])
def test_hidden_correlations_are_recovered_within_their_errors(hidden_rho, family):
    if family == "tanh":
        truth = fields.Parameters(0.8, hidden_rho, 0.5, 1)
        runs = [fields.doubly_stochastic(N, **truth._asdict(), seed=seed) for seed in range(12)]
    else:
        model = replace(BASE, hidden_rho=hidden_rho)
        truth, runs = fields.to_tanh(model), [fields.additive(N, model, seed=seed) for seed in range(12)]
    fits = [fields.identify(run.values) for run in runs]
    assert all(fit.converged and fit.family == family for fit in fits)
    misses = np.array([(fit.rho, fit.hidden_rho, fit.spread) for fit in fits]) - truth[:3]
    scaled = misses / [fit.errors[:3] for fit in fits]
    assert abs(scaled[:, 1]).max() < 3.3
    assert 0.6 < rms(scaled) < 1.5


def test_the_conversion_keeps_the_moments_of_the_local_correlation():
    model = Additive(rho=0.6, hidden_rho=0.7, spread=0.3)
    rho = fields.doubly_stochastic(10**6, **fields.to_tanh(model)._asdict()).rho.astype(float)
    assert (rho.mean(), rho.std(), np.corrcoef(rho[1:], rho[:-1])[0, 1]) == pytest.approx(
        (0.6, 0.3, 0.7), abs=0.003
    )


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_a_fit_regenerates_its_data_at_any_scale(scale):
    x = scale * (5 + fields.doubly_stochastic(N, hidden_rho=0.9).values.astype(float))
    fit = pickle.loads(pickle.dumps(fields.identify(x)))
    again = fields.identify(fields.doubly_stochastic(N, **fit.model, seed=1).values)
    assert again.model == pytest.approx(fit.model, rel=0.05, abs=0)
    assert fit.mean / scale == pytest.approx(5, abs=0.05)


@pytest.mark.parametrize("rho", [0, -0.6, 0.99])
def test_a_constant_correlation_is_reported_as_plain(rho):
    fit = fields.identify(fields.autoregressive(20_000, rho=rho))
    assert fit.plain
    assert (fit.spread, fit.errors.hidden_rho) == (0, np.inf)
    assert abs(fit.rho - rho) < 3 * fit.errors.rho


def test_an_image_is_fitted_along_each_axis():
    fit = fields.identify(
        fields.doubly_stochastic((400, 500), rho=(0.8, 0.5), spread=0.3, hidden_rho=0.95).values
    )
    assert fit.converged
    assert fit.rho == pytest.approx((0.8, 0.5), abs=0.04)
    assert fit.hidden_rho == pytest.approx((0.95, 0.95), abs=0.015)
    assert fit.spread == pytest.approx((0.3, 0.3), abs=0.04)
    assert fields.identify(fields.doubly_stochastic((400, 500), **fit.model).values).rho == pytest.approx(
        fit.rho, abs=0.04
    )
    assert fields.identify(fields.autoregressive((200, 200))).spread == (0, 0)


@pytest.mark.parametrize(
    ("rho", "spread", "hidden_rho"),
    [((0.8, 0.8), (0.5, 0.5), 0.95), ((0.9, 0.7), (0.2, 0.6), 0.9), ((0.9, 0.9), (0.5, 0.5), 0.8)],
)
def test_the_mixing_of_rows_does_not_shrink_their_spread(rho, spread, hidden_rho):
    model = {"rho": rho, "spread": spread, "hidden_rho": hidden_rho}
    fits = [fields.identify(fields.doubly_stochastic((400, 500), **model, seed=n).values) for n in range(6)]
    assert np.mean([fit.spread for fit in fits], axis=0) == pytest.approx(spread, abs=0.025)
    assert np.mean([fit.rho for fit in fits], axis=0) == pytest.approx(rho, abs=0.015)


def test_rows_that_no_field_matches_are_reported():
    fit = fields.identify(fields.doubly_stochastic((200, 300), rho=(0.9995, 0.7), hidden_rho=0.9).values)
    assert "may be too small" in fit.axes[1].report


def test_every_kind_of_gap_is_the_same_and_hides_its_values():
    x = fields.doubly_stochastic(5000, hidden_rho=0.9).values
    gaps = np.random.default_rng(0).random(x.shape) < 0.1
    junk = np.where(gaps, 1e9, x)
    fits = [
        fields.identify(junk, mask=gaps),
        fields.identify(np.ma.masked_array(junk, gaps)),
        *(fields.identify(np.where(gaps, value, x)) for value in (np.nan, np.inf, -np.inf)),
    ]
    assert all(fit.model == fits[0].model for fit in fits) and not fits[0].plain


@pytest.mark.parametrize("family", ["tanh", "additive"])
def test_a_sequence_with_gaps_gives_its_model_back(each_simd, family):
    if family == "tanh":
        truth = fields.Parameters(0.8, 0.9, 0.5, 1)
        x = fields.doubly_stochastic(N, **truth._asdict()).values
    else:
        truth, x = fields.to_tanh(BASE), fields.additive(N, BASE).values
    gaps = np.random.default_rng(0).random(N) < 0.1
    gaps[:7] = gaps[30_000:50_000] = True
    fit = fields.identify(x, mask=gaps)
    assert fit.converged and fit.family == family
    misses = np.subtract([fit.rho, fit.hidden_rho, fit.spread], truth[:3])
    assert (abs(misses) < 3.5 * np.array(fit.errors[:3])).all() and max(fit.errors[:3]) < 0.02


def test_the_smoother_across_gaps_equals_conditioning_on_the_steps_that_are_seen():
    x = np.random.default_rng(0).normal(size=41)
    x[[0, 10, 11, 25]] = np.nan
    seen, prior = np.isfinite(x[1:] + x[:-1]), BASE.spread**2 * linalg.toeplitz(0.9 ** np.arange(40))
    u, y = x[:-1][seen], (x[1:] - 0.5 * x[:-1])[seen]
    gain = prior[:, seen] * u @ linalg.inv(np.outer(u, u) * prior[seen][:, seen] + np.eye(len(u)))
    np.testing.assert_allclose(fields.posterior(x, BASE, mean=0).rho, 0.5 + gain @ y, atol=1e-9)


@pytest.mark.parametrize("method", ["likelihood", "em"])
def test_hidden_rho_alone_is_found_across_gaps(base, method):
    gaps = np.random.default_rng(0).random(N) < 0.05
    fit = fields.identify(base[0].values, mask=gaps, known=BASE, method=method)
    assert fit.additive.hidden_rho == pytest.approx(0.9, abs=0.015)


def test_an_image_with_holes_gives_its_model_and_its_maps():
    field = fields.doubly_stochastic((400, 500), rho=(0.8, 0.5), spread=0.3, hidden_rho=0.95)
    holes = np.random.default_rng(0).random((400, 500)) < 0.02
    holes[:100] = holes[:, 300] = holes[200:260, 50:150] = True
    fit = fields.identify(np.ma.masked_array(field.values + 50, holes))
    assert [*fit.rho, *fit.spread] == pytest.approx([0.8, 0.5, 0.3, 0.3], abs=0.04)
    assert (fit.mean, fit.variance) == pytest.approx((50, 1), abs=0.1)
    whole = fields.correlation_maps(field.values).rho
    assert fit.maps.converged and np.isfinite(fit.maps.rho).all()
    assert rms((fit.maps.rho - field.rho)[:, ~holes]) < 1.1 * rms((whole - field.rho)[:, ~holes])


def test_the_spread_does_not_run_away_on_equal_neighbours():
    fit = fields.identify(np.round(fields.autoregressive(50_000, rho=0.98, variance=9)))
    assert fit.converged
    assert fit.spread < 0.25


def test_the_extended_filter_nears_a_filter_that_knows_the_correlation():
    model = replace(BASE, hidden_rho=0.99)
    runs = [fields.additive(N // 2, model, limit=0.99, seed=seed) for seed in range(20)]
    z = np.array([run.values for run in runs]) + np.random.default_rng(0).normal(0, 0.5, (20, N // 2))

    def squared_error(rho, v):
        x, variance, total = 0, 1, 0
        for sample, k in zip(z.T, rho, strict=True):
            error, gain = sample - x, variance / (variance + 0.25)
            x, variance, total = k * (x + gain * error), k * k * gain * 0.25 + v, total + error**2
        return np.mean(total) / z.shape[1]

    filtered = [fields.kalman(line, model, noise_variance=0.25) for line in z]
    assert np.mean([f.error**2 for f in filtered]) == pytest.approx(1.341, abs=0.006)
    assert np.mean([f.error**2 / f.variance for f in filtered]) == pytest.approx(1.005, abs=0.01)
    assert squared_error(np.array([run.rho for run in runs]).T, 1) == pytest.approx(1.312, abs=0.006)
    power = z.var() - 0.25
    rho = np.mean(z[:, 1:] * z[:, :-1]) / power
    assert squared_error(np.full(z.shape[1], rho), power * (1 - rho**2)) == pytest.approx(1.417, abs=0.03)


@pytest.mark.parametrize("shape", [(23, 41), (1, 9), (8, 1), (2, 2)])
def test_the_map_solves_its_normal_equations(shape):
    x = fields.autoregressive(shape, rho=0.5).astype(float)
    t = np.vstack([x[:1], (x[1:] - 0.4 * x[:-1]) / np.sqrt(1 - 0.16)])
    u = np.pad(t[:, :-1], ((0, 0), (1, 0))).ravel()
    down, along = (linalg.inv(linalg.toeplitz(0.9 ** np.arange(n))) for n in shape)
    normal = sparse.kron(down, along) / 0.1**2 + sparse.diags(u * u / 0.7)
    expected = 0.3 + linalg.solve(normal.toarray(), u * (t.ravel() - 0.3 * u) / 0.7)
    maps = fields.correlation_maps(
        x, rho=(0.4, 0.3), hidden_rho=0.9, spread=0.1, mean=0, innovation_variance=0.7, rounds=1
    )
    assert maps.converged
    np.testing.assert_allclose(maps.rho[1].ravel(), expected, atol=1e-5)


def test_the_maps_follow_the_hidden_fields(images):
    maps = [fields.correlation_maps(x.values, rho=0.8, mean=0) for x in images]
    truth = [x.rho[1] for x in images]
    assert np.mean([rms(m.rho[1] - a) for m, a in zip(maps, truth, strict=True)]) == pytest.approx(
        0.077, abs=0.015
    )
    assert np.mean([rms(0.8 - a) for a in truth]) == pytest.approx(0.18, abs=0.03)
    assert max(max(m.iterations) for m in maps) <= 30


def test_the_preconditioner_makes_the_iterations_few_at_any_size():
    def solve(side, **options):
        x = fields.autoregressive((side, side), rho=0.8)
        return fields.correlation_maps(x, rho=0.8, innovation_variance=0.36, rounds=1, **options)

    assert solve(128).iterations[0] <= 13
    assert solve(512).iterations[0] <= 14
    assert solve(128, preconditioned=False, max_iterations=5000).iterations[0] == pytest.approx(2400, rel=0.2)
    assert not solve(128, max_iterations=3).converged


def test_threads_change_no_bit_of_the_maps(images):
    one, many = (fields.correlation_maps(images[0].values, threads=n).rho for n in (1, 8))
    assert one.tobytes() == many.tobytes()


def test_the_raster_filter_follows_the_hidden_fields(images):
    results = []
    for field in images:
        x, (b, a) = field.values, field.rho[:, 8:, 8:]
        rho, error, variance = (part[..., 8:, 8:] for part in fields.kalman_image(x, rho=0.8, mean=0))
        earlier = np.stack([x[8:, 7:-1], x[7:-1, 8:], x[7:-1, 7:-1]]).reshape(3, -1).T
        fixed = linalg.lstsq(earlier.astype(float), x[8:, 8:].ravel())[1] / a.size
        least = np.mean((1 - a * a) * (1 - b * b))
        results.append(
            (rms(rho[1] - a), np.mean(error**2) / least, fixed / least, np.mean(error**2 / variance))
        )
    np.testing.assert_array_less(
        abs(np.mean(results, axis=0) - (0.12, 1.11, 1.16, 1.02)), (0.03, 0.03, 0.05, 0.05)
    )


def test_segmentation_finds_a_smooth_disc():
    disc = np.hypot(*np.mgrid[:128, :128] - 63.5) < 40
    rho, x = np.where(disc, 0.9, 0.5)[..., None], np.random.default_rng(0).normal(size=(128, 128, 10))
    two_passes(x, rho, rho)
    maps = np.array(
        [fields.correlation_maps(image, rho=0.7).rho.mean(axis=0) for image in np.moveaxis(x, 2, 0)]
    )
    labels = np.array([fields.segment(m) for m in maps])
    assert np.mean(labels == disc) == pytest.approx(0.976, abs=0.01)
    assert [np.median(maps[labels == k]) for k in (1, 0)] == pytest.approx([0.867, 0.505], abs=0.015)


def test_a_constant_image_has_flat_maps():
    flat = np.full((20, 30), 7)
    assert (fields.correlation_maps(flat, rho=0.5).rho == 0.5).all()
    assert not fields.kalman_image(flat).error.any()
    assert not fields.segment(flat, classes=3).any()


NOISE = np.random.default_rng(0).normal(size=100)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.full(100, 0.1), {}, "constant"),
        (np.zeros((50, 50)), {}, "constant"),
        (NOISE[:31], {}, "at least 32 samples"),
        ([], {}, "at least 32 samples"),
        ([np.nan] * 100, {}, "no finite sample"),
        (NOISE, {"mask": np.arange(100) % 2}, "pairs of finite neighbours"),
        (np.full((40, 40), np.nan), {}, "no two finite neighbours"),
        (NOISE, {"mask": [True]}, "mask has shape"),
        ([1, -1] * 50, {}, "no random part"),
        ([*NOISE, 1e40], {}, "too far"),
        (np.ones((40, 40, 3)), {}, "shape is"),
        (NOISE, {"method": "guess"}, "not one of likelihood, em"),
        (NOISE, {"known": Additive(hidden_rho=1)}, "hidden_rho must be"),
        (NOISE, {"method": "em", "family": "tanh"}, "only by the likelihood"),
    ],
)
def test_what_cannot_be_identified_is_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        fields.identify(data, **options)


@pytest.mark.parametrize("method", ["likelihood", "em", "published", "published_sign"])
def test_data_unlike_the_model_gives_finite_numbers(method):
    rng = np.random.default_rng(0)
    spike = np.zeros(500)
    spike[200] = 1
    for x in (
        rng.standard_cauchy(500),
        np.arange(500),
        np.sin(np.arange(500)),
        spike,
        NOISE.cumsum(),
        NOISE[:32],
        NOISE > 0,
    ):
        fit = fields.identify(x, method=method)
        assert np.isfinite([*fit.model.values(), fit.deviance]).all()
        assert not np.isnan(fit.errors or 0).any()
        assert np.isfinite(fields.doubly_stochastic(100, **fit.model).values).all()


def test_an_unfinished_search_says_so(base):
    fit = fields.identify(base[0].values, family="additive", max_iterations=1)
    assert not fit.converged
    assert fit.report.startswith("not converged after 1 step")


def test_the_command_prints_and_plots_an_image(tmp_path, capsys, images):
    tifffile.imwrite(tmp_path / "a.tif", images[0].values)
    assert main(["identify", str(tmp_path / "a.tif"), "--json", "--plot", str(tmp_path / "a.png")]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["rho"] == list(fields.identify(images[0].values).rho)
    assert "along rows: converged" in err
    with Image.open(tmp_path / "a.png") as plot:
        assert plot.size == (1100, 800)
        assert np.std(plot) > 10
    Image.fromarray((128 + 25 * images[0].values).astype(np.uint8)).save(tmp_path / "a.png")
    picture = (tmp_path / "a.png").read_bytes()
    assert main(["identify", str(tmp_path / "a.png"), "--plot", str(tmp_path / "a.png")]) == 1
    assert (tmp_path / "a.png").read_bytes() == picture


def test_the_command_prints_and_plots_a_sequence(tmp_path, capsys, base):
    np.save(tmp_path / "x.npy", base[0].values)
    assert main(["identify", str(tmp_path / "x.npy"), "--plot", str(tmp_path / "x.png")]) == 0
    assert f"hidden_rho {fields.identify(base[0].values).hidden_rho:.6g} +- " in capsys.readouterr().out
    assert (tmp_path / "x.png").exists()
    (tmp_path / "x.npy").write_text("1 2 3")
    assert main(["identify", str(tmp_path / "x.npy")]) == 1
    assert "cannot read" in capsys.readouterr().err


def test_the_command_leaves_out_transparent_pixels(tmp_path, capsys, images):
    grey, hole = (128 + 25 * images[0].values).astype(np.uint8), np.zeros(images[0].values.shape, bool)
    hole[20:50, 30:90] = True
    Image.fromarray(np.dstack([grey * ~hole, np.uint8(255 * ~hole)])).save(tmp_path / "a.png")
    assert main(["identify", str(tmp_path / "a.png"), "--json", "--plot", str(tmp_path / "maps.png")]) == 0
    assert json.loads(capsys.readouterr().out)["rho"] == list(fields.identify(grey, mask=hole).rho)
