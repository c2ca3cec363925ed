import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import gammaln, logsumexp, softmax
from scipy.stats import dirichlet_multinomial, poisson

from dimtarget import groups

RULES = [
    {},
    {"concentration": 2},
    {"concentration": 2, "rule": "leave_one_out"},
    {"rule": "plug_in", "estimator": "cc"},
    {"rule": "plug_in", "estimator": "em"},
    {"rule": "soft_removal"},
    {"rule": "hard_removal"},
]


def enumerate_labellings(logs, log_weight):
    """The posterior of each object, that of each composition, and the log evidence."""
    size, classes = logs.shape
    labellings = np.eye(classes, dtype=int)[list(itertools.product(range(classes), repeat=size))]
    counts = labellings.sum(axis=1)
    joint = (labellings * logs).sum(axis=(1, 2)) + log_weight(counts)
    joint += gammaln(counts + 1).sum(axis=1) - gammaln(size + 1)
    chances = softmax(joint)
    table = {tuple(row): chances[(counts == row).all(axis=1)].sum() for row in np.unique(counts, axis=0)}
    return np.tensordot(chances, labellings, 1), table, logsumexp(joint)


def assert_exact(logs, log_weight, tolerance=1e-12, **options):
    posterior, table, log_evidence = enumerate_labellings(logs, log_weight)
    found = groups.recognize(logs, **options)
    assert found.exact
    assert_allclose(found.posterior, posterior, rtol=0, atol=tolerance)
    assert found.log_evidence == pytest.approx(log_evidence, rel=0, abs=tolerance)
    counts = groups.possible_counts(logs, **options)
    assert_allclose(counts.probability, [table[tuple(row)] for row in counts.counts], rtol=0, atol=tolerance)
    assert counts.probability.sum() == pytest.approx(1)
    assert np.all(np.diff(counts.probability) <= 0)
    assert_allclose(counts.probability @ counts.counts / len(logs), found.composition, atol=tolerance)


@pytest.mark.parametrize(
    ("size", "alpha"), [(6, [0.5] * 3), (1, [1, 3]), (9, [0.01, 4]), (4, [0.1, 1, 2, 3, 0.4]), (3, [2])]
)
def test_recursion_equals_enumeration(size, alpha):
    logs = np.log(np.random.default_rng(0).random((size, len(alpha))))
    prior = np.divide(alpha, sum(alpha))
    assert_exact(
        logs, lambda c: dirichlet_multinomial.logpmf(c, alpha, size), prior=prior, concentration=sum(alpha)
    )


@pytest.mark.parametrize("scale", [1, 300, 2000])
@pytest.mark.parametrize("seed", range(5))
def test_formations_equal_enumeration_however_strong_the_evidence(seed, scale):
    rng = np.random.default_rng(seed)
    table = {tuple(row): rng.random() for row in rng.multinomial(5, [0.25] * 4, 3)}
    total = sum(table.values())

    def log_weight(counts):
        return [np.log(table[c] / total) if c in table else -np.inf for c in map(tuple, counts)]

    assert_exact(
        rng.normal(0, scale, (5, 4)), log_weight, 1e-12 * scale, formations=table | {(1, 1, 0, 0): 9}
    )


@pytest.mark.parametrize("size", [300, 1412])
def test_large_exact_groups_equal_an_integral_over_the_share(size):
    logs = np.random.default_rng(0).normal(size=(size, 2))
    nodes, weights = np.polynomial.legendre.leggauss(710)
    shares = np.c_[1 + nodes, 1 - nodes] / 2
    mixture = shares @ np.exp(logs).T
    joint = np.log(mixture).sum(axis=1) + np.log(weights / 2)
    found = groups.recognize(logs, concentration=2)
    assert found.exact
    assert found.log_evidence == pytest.approx(logsumexp(joint))
    assert_allclose(found.posterior[:, 0], softmax(joint) @ (shares[:, :1] * np.exp(logs[:, 0]) / mixture))


def test_leave_one_out_takes_over_smoothly():
    logs = np.random.default_rng(0).normal([1, 0], 2, (1413, 2))
    assert not groups.recognize(logs, concentration=2).exact
    exact = groups.recognize(logs[1:], concentration=2)
    rough = groups.recognize(logs[1:], concentration=2, rule="leave_one_out")
    assert_allclose(rough.posterior, exact.posterior, atol=1e-3)
    assert rough.log_evidence == pytest.approx(exact.log_evidence, abs=1)


@pytest.mark.parametrize("options", RULES)
def test_ten_thousand_objects_do_not_underflow(options):
    rng = np.random.default_rng(0)
    truth = rng.choice(10, 10_000, p=[0.91] + [0.01] * 9)
    logs = 2 * rng.normal(2 * np.eye(10)[truth])
    found = groups.recognize(logs - 5000, **options)
    assert_allclose(found.posterior.sum(axis=1), 1)
    assert_allclose(found.posterior, groups.recognize(logs, **options).posterior, atol=1e-6)
    if "concentration" in options:
        assert np.isfinite(found.log_evidence)
        assert found.composition[0] == pytest.approx(0.91, abs=0.015)


@pytest.mark.parametrize("concentration", [None, np.inf, 1e300])
def test_default_judges_each_object_alone(concentration):
    logs, prior = np.random.default_rng(0).normal(size=(7, 3)), [0.2, 0.3, 0.5]
    found = groups.recognize(logs, prior=prior, concentration=concentration)
    assert_allclose(found.posterior, softmax(logs + np.log(prior), axis=1))
    assert_allclose(found.risk, 1 - found.posterior.max(axis=1))
    assert_array_equal(found.counts, np.bincount(found.labels, minlength=3))
    assert found.log_evidence == pytest.approx(logsumexp(logs + np.log(prior), axis=1).sum())


@pytest.mark.parametrize("options", RULES)
def test_a_batch_equals_its_groups_on_any_thread_count(options):
    rng = np.random.default_rng(0)
    logs, group = rng.normal(size=(4000, 3)), 7 * rng.integers(900, size=4000)
    found = groups.recognize(logs, group=group, threads=1, **options)
    assert_array_equal(groups.recognize(logs, group=group, threads=8, **options).posterior, found.posterior)
    for row, name in enumerate(found.groups[:30]):
        one = groups.recognize(logs[group == name], **options)
        assert_array_equal(found.posterior[group == name], one.posterior)
        assert_array_equal(found.composition[row], one.composition)


@pytest.mark.parametrize("options", RULES)
def test_ruled_out_classes_stay_out(options):
    logs = np.random.default_rng(0).normal(size=(6, 3)) + np.array([0, 0, 2000])
    logs[0, 0] = logs[1, 1] = -np.inf
    found = groups.recognize(logs, prior=[0.5, 0.5, 0], **options)
    assert_allclose(found.posterior[:2], [[0, 1, 0], [1, 0, 0]])
    assert not found.posterior[:, 2].any()


@pytest.mark.parametrize("options", [*RULES, {"formations": {(1, 1): 1}}])
@pytest.mark.parametrize("shape", [(0, 2), (3, 0, 2), (0, 4, 2)])
def test_empty_groups(shape, options):
    found = groups.recognize(np.empty(shape), **options)
    assert found.labels.size == found.posterior.size == found.counts.sum() == 0
    assert np.all(found.composition == 0.5)


def test_an_empty_group_has_the_prior_and_no_objects():
    assert groups.recognize([], concentration=1).labels.size == 0
    assert_allclose(groups.recognize([], prior={"a": 0.2, "b": 0.8}).composition, [0.2, 0.8])
    table = groups.possible_counts(np.empty((0, 2)), concentration=1)
    assert (table.counts.tolist(), table.probability.tolist()) == ([[0, 0]], [1])


def test_a_class_that_arrives_in_threes():
    table = groups.arrivals({(3, 0): 1 / 3, (0, 1): 1}, max_size=8)
    assert len(table.counts) == 9 + 6 + 3
    assert_allclose(table.probability, poisson.pmf(table.counts // [3, 1], [1 / 3, 1]).prod(axis=1))
    found = groups.recognize(np.zeros((6, 2)), group=[1, 2, 2, 3, 3, 3], formations=table)
    assert_allclose(found.composition[:, 0], [0, 0, 2 / 3])


def test_prior_by_size():
    found = groups.recognize(
        np.zeros((3, 2)), group=["b", "a", "b"], prior=[0.1, 0.9], prior_by_size={2: [0.7, 0.3]}
    )
    assert_allclose(found.posterior[:, 0], [0.7, 0.1, 0.7])


def test_a_known_count_keeps_a_large_group_exact():
    logs = np.random.default_rng(0).normal(size=(5000, 2))
    found = groups.recognize(logs, formations={(4999, 1): 1})
    assert_allclose(found.posterior[:, 1], softmax(logs[:, 1] - logs[:, 0]))


def test_types_add_up_to_their_class():
    logs = np.random.default_rng(0).normal(size=(4, 3))
    evidence = groups.Evidence(logs, classes=["bird", "drone", "bird"])
    found, apart = groups.recognize(evidence, concentration=1), groups.recognize(logs, concentration=1)
    assert found.classes == ("bird", "drone")
    assert_array_equal(found.type_posterior, apart.posterior)
    assert_allclose(found.posterior, apart.posterior @ [[1, 0], [0, 1], [1, 0]])
    table = groups.possible_counts(evidence, concentration=1)
    assert len(table.counts) == 5
    assert_allclose(table.probability @ table.counts / 4, found.composition)


def test_concentration_of_groups_too_large_to_enumerate():
    rng = np.random.default_rng(0)
    truth = np.array([rng.choice(8, 60, p=p) for p in rng.dirichlet([0.5] * 8, 100)])
    assert groups.fit_concentration(3 * rng.normal(3 * np.eye(8)[truth])) == 4


def test_inputs_and_results_pickle():
    evidence = groups.from_labels(["a", "b", "a"], confusion=[[8, 2], [3, 7]], classes=["a", "b"])
    estimator = groups.Estimator("acc", shrink=True)
    found = groups.recognize(evidence, rule="plug_in", estimator=estimator)
    evidence, estimator, copy = pickle.loads(pickle.dumps((evidence, estimator, found)))
    assert_array_equal(
        groups.recognize(evidence, rule="plug_in", estimator=estimator).posterior, copy.posterior
    )
