"""Reference figures. Unless stated, the two classes are N(+1, 1) and N(-1, 1), and equally common."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from dimtarget import groups
from dimtarget.groups import Estimator


def measure(values, means=(1, -1), variances=(1, 1)):
    return groups.from_measurements(values, means=means, variances=variances)


def draw(size, share=None, count=None, seed=0):
    """600,000 objects and their classes. Without a share, each group draws one from Beta(1/2, 1/2)."""
    rng = np.random.default_rng(seed)
    count = count or 600_000 // size
    share = rng.beta(0.5, 0.5, (count, 1)) if share is None else share
    truth = (rng.random((count, size)) >= share).astype(int)
    return measure(rng.normal(1 - 2 * truth)), truth


def error(sample, **options):
    evidence, truth = sample
    return 100 * np.mean(groups.recognize(evidence, **options).labels != truth)


def near(percent):
    return pytest.approx(percent, abs=0.25)


def plug_in(estimator):
    return {"rule": "plug_in", "estimator": estimator}


# Evenly spaced quantiles make a held-out set as good as quadrature.
QUANTILES = norm.ppf((np.arange(50_000) + 0.5) / 50_000)
HELD_OUT = (measure(np.r_[QUANTILES + 1, QUANTILES - 1]), np.repeat([0, 1], len(QUANTILES)))
ACC = Estimator("acc", confusion=norm.cdf([[1, -1], [-1, 1]]))
PACC = Estimator("pacc", held_out=HELD_OUT)


@pytest.fixture(scope="module")
def independent():
    return draw(10, share=0.5)


@pytest.fixture(scope="module")
def clustered():
    return draw(10)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 15.82),
        ({"formations": groups.arrivals({(1, 0): 5, (0, 1): 5}, max_size=10)}, 15.82),
        (plug_in("cc"), 16.54),
        (plug_in("pcc"), 16.36),
        (plug_in(ACC), 17.62),
        (plug_in(PACC), 17.61),
        (plug_in("em"), 17.84),
        ({"concentration": 2}, 17.30),
    ],
)
def test_adaptation_loses_on_independent_classes(independent, options, expected):
    assert error(independent, **options) == near(expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 15.74),
        (plug_in("cc"), 11.53),
        (plug_in("pcc"), 11.69),
        (plug_in(ACC), 11.12),
        (plug_in(PACC), 10.64),
        (plug_in("mean_matching"), 10.77),
        (plug_in("em"), 10.38),
        ({"rule": "soft_removal"}, 11.16),
        ({"rule": "hard_removal"}, 18.60),
        ({"concentration": 1}, 10.35),
        ({"concentration": 1, "rule": "leave_one_out"}, 10.41),
    ],
)
def test_adaptation_gains_on_clustered_classes(clustered, options, expected):
    assert error(clustered, **options) == near(expected)


def test_known_counts(clustered):
    evidence, truth = clustered
    by_rank = one_by_one = 0
    for second in range(11):
        chosen = truth.sum(axis=1) == second
        found = groups.recognize(evidence.log_likelihood[chosen], formations={(10 - second, second): 1})
        rank = found.posterior[..., 0].argsort().argsort()
        by_rank += np.sum((rank < second) != truth[chosen])
        one_by_one += np.sum(found.labels != truth[chosen])
    # The reference forces the labels to match the count, which costs errors.
    assert 100 * by_rank / truth.size == near(7.10)
    assert one_by_one < by_rank


@pytest.mark.parametrize(("size", "expected"), [(3, 12.98), (30, 9.25)])
def test_larger_groups_gain_more(size, expected):
    assert error(draw(size), concentration=1) == near(expected)


FOUR_IN_TWENTY = np.tile(np.arange(20) < 4, (50_000, 1))


@pytest.mark.parametrize(
    ("estimator", "mean", "deviation"),
    [
        ("cc", 0.296, 0.082),
        ("pcc", 0.335, 0.056),
        (ACC, 0.201, 0.120),
        (PACC, 0.200, 0.101),
        ("mean_matching", 0.200, 0.112),
        ("em", 0.199, 0.097),
    ],
)
def test_bias_and_spread_at_a_fixed_composition(estimator, mean, deviation):
    values = np.random.default_rng(0).normal(np.where(FOUR_IN_TWENTY, 1, -1))
    raw = groups.composition(measure(values), estimator).raw[:, 0]
    assert_allclose([raw.mean(), raw.std()], [mean, deviation], atol=0.003)


def test_classes_that_differ_only_in_spread():
    values = np.random.default_rng(0).normal(0, np.where(FOUR_IN_TWENTY, 2, 1))
    raw = groups.composition(measure(values, (0, 0), (4, 1)), "moment_matching").raw[:, 0]
    assert_allclose([raw.mean(), raw.std()], [0.201, 0.211], atol=0.003)


@pytest.mark.parametrize(("inner", "deviation"), [(0.1, 0.0946), (0.2, 0.0912), (0.3, 0.0927), (0.5, 0.1010)])
def test_pacc_is_best_with_the_true_share_as_its_prior(inner, deviation):
    typical = measure(np.r_[QUANTILES + 1, np.tile(QUANTILES - 1, 4)])
    found = groups.composition(typical, PACC, prior=[inner, 1 - inner])
    assert found.shares[0] == pytest.approx(0.2)
    assert np.sqrt(found.variance[0] * 5 * len(QUANTILES) / 20) == pytest.approx(deviation, abs=2e-4)


def test_repeated_pacc_reaches_em():
    evidence = measure(np.random.default_rng(0).normal(np.where(np.arange(200) < 40, 1, -1)))
    em = groups.composition(evidence).shares
    assert_allclose(
        groups.composition(evidence, Estimator("pacc", held_out=HELD_OUT, cycles=6)).shares, em, atol=1e-5
    )
    assert abs(groups.composition(evidence, PACC).shares[0] - em[0]) > 1e-3


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        ("mean_matching", 0.158),
        (Estimator("mean_matching", shrink=True), 0.107),
        ("count_gaussian", 0.107),
        ("count_mean", 0.106),
        ("count_mode", 0.110),
        ("pcc", 0.100),
    ],
)
def test_error_of_the_estimated_share(estimator, expected):
    evidence, truth = draw(10, share=0.3, count=200_000)
    share = np.mean(truth == 0, axis=1)
    found = groups.composition(evidence, estimator, prior=[0.3, 0.7])
    assert np.sqrt(np.mean((share - 0.3) ** 2)) == pytest.approx(0.145, abs=0.002)
    assert np.sqrt(np.mean((found.raw[:, 0] - share) ** 2)) == pytest.approx(expected, abs=0.002)
    if found.variance is not None:
        assert np.sqrt(found.variance.mean()) == pytest.approx(expected, abs=0.002)


def test_weight_of_the_shrunk_estimate():
    found = groups.composition(
        measure(np.ones(10)), Estimator("mean_matching", shrink=True), prior=[0.3, 0.7]
    )
    assert (found.raw[0] - 0.3) / (1 - 0.3) == pytest.approx(0.4565, abs=1e-4)


@pytest.mark.parametrize(
    ("method", "count"), [("count_flat", 4.13397), ("count_mode", 3), ("count_mean", 3.45138)]
)
def test_count_from_the_sum(method, count):
    found = groups.composition(measure(np.full(10, 0.9), (2, 0), (4, 1)), method, prior=[0.3, 0.7])
    assert 10 * found.raw[0] == pytest.approx(count, abs=1e-5)


def test_three_objects():
    evidence = groups.from_posteriors([[0.9, 0.1], [0.45, 0.55], [0.7, 0.3]], training_prior=[0.5, 0.5])
    assert groups.composition(evidence, "pcc").shares[0] == pytest.approx(0.683333, abs=1e-6)
    assert groups.composition(evidence, "em").shares[0] == pytest.approx(1, abs=1e-6)
    assert groups.recognize(evidence).labels.tolist() == [0, 1, 0]
    removed = groups.recognize(evidence, rule="soft_removal")
    assert removed.labels.tolist() == [0, 0, 0]
    assert removed.posterior[1, 0] == pytest.approx(
        0.45 * 2.05 / (0.45 * 2.05 + 0.55 * 0.95)
    )  # it went first
    assert_allclose(
        groups.recognize(evidence, concentration=2).posterior[:, 0], [0.916875, 0.635625, 0.791875], atol=1e-6
    )


@pytest.mark.parametrize(("prior", "expected"), [([0.1, 0.3, 0.6], 0.3237), ([0.25, 0.25, 0.5], 0.3397)])
def test_risk_with_types_and_costs(prior, expected):
    x, step = np.linspace(-12, 10, 400_001, retstep=True)
    means, cost = [1, -3, -1], np.array([[0, 1], [0, 4], [1, 0]])
    evidence = groups.from_measurements(x, means=means, variances=[1, 1, 1], classes=[0, 0, 1])
    labels = groups.recognize(evidence, prior=prior, cost=cost).labels
    density = [0.1, 0.3, 0.6] * norm.pdf(x[:, None], means)
    assert step * np.sum(density * cost.T[labels]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("power", "expected"), [(3, 12.73), (1 / 3, 14.07)])
def test_miscalibration_costs_and_a_temperature_repairs_it(clustered, power, expected):
    evidence, truth = clustered
    wrong = groups.Evidence(power * evidence.log_likelihood)
    assert error((wrong, truth), concentration=1) == near(expected)
    temperature = groups.fit_temperature(wrong.log_likelihood[:2000], truth[:2000])
    assert temperature == pytest.approx(power, rel=0.05)
    assert error((wrong.tempered(temperature), truth), concentration=1) == near(10.35)


def test_concentration_learned_without_labels(clustered, independent):
    low = groups.fit_concentration(draw(10, count=500, seed=1)[0])
    assert low == 1
    assert error(clustered, concentration=low) == near(10.40)
    high = groups.fit_concentration(draw(10, share=0.5, count=500, seed=1)[0])
    assert high >= 32
    assert error(independent, concentration=high) == near(15.91)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 15.83), (plug_in("em"), 7.64), ({"concentration": 2}, 7.62), ({"prior": [0.1, 0.9]}, 7.05)],
)
def test_adaptation_repairs_a_wrong_prior(options, expected):
    assert error(draw(30, share=0.1), **options) == near(expected)
