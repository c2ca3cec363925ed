import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar, nnls
from scipy.special import softmax
from scipy.stats import binom, norm

from dimtarget import groups
from dimtarget.groups import Estimator

CONFUSION = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.25, 0.05, 0.7]])


def noisy_labels(truth, rng):
    return (rng.random(truth.shape)[..., None] > CONFUSION.cumsum(axis=1)[truth, :2]).sum(axis=-1)


@pytest.mark.parametrize("classes", [2, 3, 6, 12])
def test_acc_solves_least_squares_on_the_simplex(classes):
    rng = np.random.default_rng(classes)
    rates = 0.7 * rng.dirichlet(np.ones(classes), classes) + 0.3 * np.eye(classes)
    labels = rng.integers(classes, size=(200, 8))
    found = groups.composition(groups.from_labels(labels, confusion=rates), "acc")
    seen = np.eye(classes)[labels].mean(axis=1)
    assert_allclose(found.raw @ rates, seen, atol=1e-12)
    assert found.raw.min() < 0
    heavy_sum = np.vstack([rates.T, np.full(classes, 1e5)])
    assert_allclose(found.shares, [nnls(heavy_sum, np.r_[g, 1e5])[0] for g in seen], atol=1e-7)


@pytest.mark.parametrize("method", ["acc", "pacc"])
def test_held_out_objects_give_the_matrix(method):
    rng = np.random.default_rng(0)
    truth, prior = rng.choice(3, 500, p=[0.6, 0.3, 0.1]), [0.2, 0.3, 0.5]
    held_out, logs = rng.normal(2 * np.eye(3)[truth]), rng.normal(size=(40, 3))

    def statistic(x):
        posterior = softmax(x + np.log(prior), axis=1)
        return posterior if method == "pacc" else np.eye(3)[posterior.argmax(axis=1)]

    matrix = np.array([statistic(held_out[truth == i]).mean(axis=0) for i in range(3)])
    found = groups.composition(logs, Estimator(method, held_out=(held_out, truth)), prior=prior)
    assert_allclose(found.raw @ matrix, statistic(logs).mean(axis=0))


def test_hard_labels_are_counted_as_given_whatever_the_prior():
    evidence = groups.from_labels([0, 1, 1, 2], confusion=CONFUSION)
    assert_allclose(groups.composition(evidence, "cc", prior=[0.98, 0.01, 0.01]).shares, [0.25, 0.5, 0.25])


def test_variance_of_three_classes_matches_the_scatter():
    truth = np.tile(np.repeat([0, 1, 2], [60, 25, 15]), (10_000, 1))
    labels = noisy_labels(truth, np.random.default_rng(0))
    found = groups.composition(groups.from_labels(labels, confusion=CONFUSION), "acc")
    assert_allclose(found.raw.mean(axis=0), [0.6, 0.25, 0.15], atol=0.003)
    assert_allclose(found.variance.mean(axis=0), found.raw.var(axis=0), rtol=0.05)


def test_variance_of_moment_matching():
    evidence = groups.from_measurements(np.full(10, 2.0), means=[2, 1], variances=[3, 1])
    found = groups.composition(evidence, "moment_matching")
    assert_allclose(found.shares, [0.4, 0.6])
    assert_allclose(found.variance, (0.4 * 66 + 0.6 * 6) / (10 * 5**2))


@pytest.mark.parametrize("concentration", [None, 2])
def test_shrinkage_is_the_best_linear_estimate(concentration):
    rng, prior = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    chances = rng.dirichlet((concentration or 1e9) * prior, (40_000, 1))
    truth = (rng.random((40_000, 10, 1)) > chances.cumsum(axis=-1)[..., :2]).sum(axis=-1)
    shares, labels = np.eye(3)[truth].mean(axis=1), noisy_labels(truth, rng)
    seen = np.eye(3)[labels].mean(axis=1)
    estimator = Estimator("acc", shrink=True, concentration=concentration)
    found = groups.composition(groups.from_labels(labels, confusion=CONFUSION), estimator, prior=prior)
    assert_allclose(found.raw, seen @ np.linalg.lstsq(seen, shares, rcond=None)[0], atol=0.015)
    assert_allclose(found.variance[0], np.mean((found.raw - shares) ** 2, axis=0), rtol=0.03)


@pytest.mark.parametrize("added", [None, 3])
def test_em_reaches_its_fixed_point(added):
    logs, prior = np.random.default_rng(0).normal(0, 2, (50, 4)), np.array([0.1, 0.2, 0.3, 0.4])
    found = groups.composition(logs, Estimator("em", concentration=added), prior=prior)
    counts = softmax(logs + np.log(found.shares), axis=1).sum(axis=0) + (added or 0) * prior
    assert_allclose(found.shares, counts / counts.sum(), atol=1e-9)
    assert found.variance is None


@pytest.mark.parametrize(("d", "e"), [(2, 3), (-1, -0.5), (0, 3), (2, 0), (2, 1e-13), (1e-9, 1)])
def test_closed_form_maximises_the_likelihood(d, e):
    evidence = groups.from_measurements(np.full(10, 1.7), means=[1 + d, 1], variances=[2 + e, 2])
    limits = (-20 / e + 1e-9, 50) if e >= 1 else (-30, 30)
    best = minimize_scalar(lambda k: -norm.logpdf(7, k * d, np.sqrt(20 + k * e)), bounds=limits)
    assert 10 * groups.composition(evidence, "count_flat").raw[0] == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize(("size", "share"), [(10, 0.3), (5000, 0.3), (4, 1)])
def test_posterior_given_the_sum(size, share):
    evidence = groups.from_measurements(np.full(size, 0.9), means=[2, 0], variances=[4, 1])
    k = np.arange(size + 1)
    expected = softmax(binom.logpmf(k, size, share) + norm.logpdf(0.9 * size, 2 * k, np.sqrt(size + 3 * k)))
    table = groups.counts_from_sum(evidence, prior=[share, 1 - share])
    assert_allclose(table.counts, np.c_[k, size - k])
    assert_allclose(table.probability, expected, atol=1e-10)


@pytest.mark.parametrize(
    "estimator",
    ["em", "cc", "pcc", Estimator("acc", confusion=[[9, 1], [2, 8]]), "mean_matching", "count_mean"],
)
def test_an_empty_group_gets_the_prior(estimator):
    evidence = groups.from_measurements([], means=[1, 0], variances=[1, 1])
    assert_allclose(groups.composition(evidence, estimator, prior=[0.3, 0.7]).shares, [0.3, 0.7])
