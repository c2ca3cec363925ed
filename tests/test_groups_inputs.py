import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from dimtarget import groups
from dimtarget.groups import Estimator

LOGS = np.array([[0.0, -1.0], [-2.0, 0.0], [0.0, -3.0]])


def test_scikit_learn_classifier_keeps_its_names_and_decisions():
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.choice(["plane", "bird", "drone"], 300, p=[0.6, 0.3, 0.1]))
    features = rng.normal(pd.get_dummies(truth).to_numpy(float))
    classifier = LogisticRegression().fit(features, truth)
    shares = truth.value_counts(normalize=True)  # in order of frequency, unlike the classifier's columns
    evidence = groups.from_classifier(classifier, features, training_prior=shares)
    found = groups.recognize(evidence)
    assert found.classes == ("bird", "drone", "plane")
    assert_array_equal(found.labels, classifier.predict(features))
    expected = classifier.predict_proba(features) / shares.sort_index().to_numpy()
    assert_allclose(
        groups.recognize(evidence, prior=[1 / 3] * 3).posterior, expected / expected.sum(1)[:, None]
    )
    assert (
        groups.recognize(groups.from_classifier(classifier, features[:0], training_prior=shares)).labels.size
        == 0
    )


def test_a_posterior_of_zero_can_be_overruled():
    evidence = groups.from_posteriors([[1, 0], [1, 0]], training_prior=[0.5, 0.5])
    assert_allclose(groups.recognize(evidence, formations={(1, 1): 1}).posterior, 0.5)


def test_labels_with_counts_rates_or_a_data_frame():
    frame = pd.DataFrame([[30, 10], [1, 9]], index=["drone", "bird"], columns=["drone", "bird"])
    for confusion in ([[9, 1], [10, 30]], [[0.9, 0.1], [0.25, 0.75]], frame):
        evidence = groups.from_labels(["drone", "bird"], confusion=confusion, classes=["bird", "drone"])
        assert_allclose(np.exp(evidence.log_likelihood), [[0.1, 0.75], [0.9, 0.25]])


def test_data_frames_and_mappings_go_by_name():
    cost = pd.DataFrame([[0, 9], [1, 0]], index=["b", "a"], columns=["b", "a"])
    named = groups.recognize(pd.DataFrame(LOGS, columns=["a", "b"]), prior={"b": 0.3, "a": 0.7}, cost=cost)
    assert_array_equal(named.risk, groups.recognize(LOGS, prior=[0.7, 0.3], cost=[[0, 1], [9, 0]]).risk)
    assert named.labels.tolist() == ["b", "b", "a"]


@pytest.mark.parametrize(
    "logs", [LOGS.tolist(), LOGS.astype(">i2"), LOGS.astype("f2"), np.asfortranarray(LOGS)]
)
def test_any_array_layout(logs):
    assert_array_equal(
        groups.recognize(logs, concentration=1).posterior, groups.recognize(LOGS, concentration=1).posterior
    )


@pytest.mark.parametrize(
    "function", [groups.recognize, groups.composition, groups.possible_counts, groups.fit_concentration]
)
@pytest.mark.parametrize(
    ("logs", "prior", "message"),
    [
        ([[0, 0], [0, np.nan]], None, "object 1 is NaN"),
        ([[0, np.inf]], None, r"object 0 is \+infinity"),
        ([[0, 0], [-np.inf, -np.inf]], None, "object 1 is impossible under every class"),
        ([[0, 0], [-np.inf, 0]], [1, 0], "object 1 is impossible under every class that the prior allows"),
        (np.ma.masked_less(LOGS, -2), None, "masked"),
        ([[0.9, 0.1], [0.4, 0.6]], None, "use from_posteriors"),
        ([0, 1], None, r"must be \(objects, classes\)"),
        (np.zeros((2, 0)), None, "no classes"),
        (np.zeros((2, 1001)), None, "the limit is 1000"),
        (LOGS, [0.5, 0.6], "prior must sum to 1, not 1.1"),
        (LOGS, [1.5, -0.5], "prior must be from 0 to 1"),
        (LOGS, [np.nan, 1], "prior must be from 0 to 1"),
        (LOGS, [1], "each of 2 classes"),
        (LOGS, {0: 1}, "must name each"),
        (LOGS, {0: 0.5, "x": 0.5}, "'x', which is not among the classes"),
    ],
)
def test_bad_evidence_or_prior(function, logs, prior, message):
    with pytest.raises(ValueError, match=message):
        function(logs, prior=prior)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concentration": 0}, "concentration must be at least"),
        ({"concentration": np.nan}, "concentration must be at least"),
        ({"rule": "best"}, "rule must be one of bayes, "),
        ({"rule": "plug_in"}, "needs an estimator"),
        ({"estimator": "em"}, "no other rule"),
        ({"rule": "soft_removal", "concentration": 1}, "applies only to"),
        ({"formations": {}}, "formations is empty"),
        ({"formations": {(1, 1): 1, (2, 1): 0}}, "no formation has 3 objects"),
        ({"formations": {(1, 1, 1): 1}}, "2 counts"),
        ({"formations": {(1, 2): 1, (3,): 1}}, "one count for each class"),
        ({"formations": {(4, -1): 1}}, "counts in formations"),
        ({"formations": {(2, 1): -1}}, "weights in formations"),
        ({"formations": {(2, 1): 1}, "prior": [0.5, 0.5]}, "formations replace the prior"),
        ({"prior_by_size": {3: [0.5, 0.6]}}, "prior for size 3 must sum to 1"),
        ({"cost": [[0, 1]]}, "cost must be 2 x 2"),
        ({"cost": [[0, np.nan], [1, 0]]}, "cost must be finite"),
        ({"group": [0, 1]}, "one entry for each object"),
        ({"group": [0, 1, np.nan]}, "group holds NaN"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        groups.recognize(LOGS, **options)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (Estimator("acc", confusion=[[0.6, 0.4], [0.6, 0.4]]), "confusion matrix is singular"),
        (Estimator("acc", confusion=[[5, 5], [0, 0]]), "no object of class 1"),
        (Estimator("acc", confusion=[[0.9, 0.3], [0.1, 0.7]]), "each row is a true class"),
        (Estimator("acc", confusion=np.eye(3)), "must be 2 x 2"),
        (Estimator("pacc", held_out=(np.zeros((2, 2)), [0, 1])), "held-out objects is singular"),
        (Estimator("pacc", held_out=(LOGS, [0, 0, 0])), "no object of class 1"),
        (Estimator("pacc", held_out=(LOGS, [0, 1])), "truth has 2 entries for 3 objects"),
        (Estimator("pacc", held_out=(np.zeros((1, 3)), [0])), "held_out has the classes"),
        (Estimator("acc", held_out=(groups.from_labels([0, 1], confusion=np.eye(2)), [0, 1])), "hard labels"),
        (Estimator("pacc", confusion=np.eye(2)), "applies only to acc"),
        (Estimator("em", shrink=True), "shrink applies only"),
        (Estimator("cc", cycles=2), "cycles applies only"),
        ("acc", "needs a confusion matrix"),
        ("pacc", "needs held_out"),
        ("mean_matching", "from_measurements"),
        ("sld", "method must be one of em, "),
    ],
)
def test_bad_estimator(estimator, message):
    with pytest.raises(ValueError, match=message):
        groups.composition(LOGS, estimator)


def measure(values=(0,), means=(0, 1), variances=(1, 1)):
    return groups.from_measurements(values, means=means, variances=variances)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: groups.recognize([[0, -np.inf]], formations={(0, 1): 1}), "contradicts every formation"),
        (lambda: groups.recognize(np.zeros((100, 10)), formations={(10,) * 10: 1}), "too many"),
        (lambda: groups.from_posteriors([[0.5, np.nan]], training_prior=[0.5, 0.5]), "object 0 is NaN"),
        (lambda: groups.from_posteriors([[0, 0]], training_prior=[0.5, 0.5]), "must sum to 1, not 0"),
        (lambda: groups.from_posteriors([[1, 0]], training_prior=[1, 0]), "must be positive"),
        (lambda: groups.from_labels(["bird"], confusion=np.eye(2)), "not among the classes"),
        (lambda: groups.from_labels([0.5], confusion=np.eye(2)), "not among the classes"),
        (lambda: groups.Evidence(LOGS, classes="ab"), "list of 2 names"),
        (lambda: groups.Evidence(LOGS).tempered(0), "temperature must be positive"),
        (lambda: groups.fit_temperature([[0, -np.inf]], [1]), "impossible under its true class"),
        (lambda: groups.fit_concentration(LOGS, group=[0, 1, 2]), "at least two objects"),
        (lambda: groups.possible_counts(LOGS[None]), "one group"),
        (lambda: groups.arrivals({(0, 0): 1}, max_size=3), "at least one object"),
        (lambda: measure(values=[np.nan]), "object 0 is NaN"),
        (lambda: measure(variances=[1, 0]), "variances must be positive"),
        (lambda: groups.composition(measure(means=[1, -1]), "moment_matching"), "singular"),
        (lambda: groups.composition(measure(means=[1, 1]), "count_flat"), "same mean and variance"),
        (lambda: groups.composition(measure(variances=[1, 2]), "count_gaussian"), "equal variances"),
    ],
)
def test_other_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.usefixtures("each_simd")
def test_conversions_keep_full_precision():
    small = np.geomspace(1e-12, 1 - 1e-12, 10_001)
    posterior = np.c_[small, 1 - small].clip(1e-12)
    evidence = groups.from_posteriors(posterior, training_prior=[0.25, 0.75])
    assert_allclose(evidence.log_likelihood, np.log(posterior / [0.25, 0.75]), rtol=1e-15, atol=1e-15)
    logs = np.r_[np.linspace(-700, 0, 10_001), -800, -1e300, -np.inf]
    found = groups.recognize(np.c_[logs, np.zeros_like(logs)])
    assert_allclose(found.posterior[:, 0], np.exp(logs) / (1 + np.exp(logs)), rtol=2e-15)
