import pickle

import numpy as np
import pytest
from scipy import ndimage, stats

from dimtarget import diagnostics
from dimtarget.diagnostics._residual_tests import _chi_square
from dimtarget.predictors import Fixed, PseudoGradient, Tree, Uniform

TESTS = [diagnostics.kendall, diagnostics.friedman, diagnostics.jarque_bera, diagnostics.whiteness]
TIED = np.random.default_rng(0).integers(0, 6, (9, 13)) + np.arange(9)[:, None] // 4


def clutter(seed):
    random = np.random.default_rng(seed)
    return 300 * ndimage.gaussian_filter(random.normal(size=(128, 160)), 3) + random.normal(size=(128, 160))


def test_kendall_counts_concordant_pairs_and_allows_for_ties():
    values, n = TIED.ravel(), TIED.size
    concordance = np.triu(np.sign(values[None] - values[:, None])).sum()
    variance = (n * (n - 1) * (2 * n + 5) - sum(t * (t - 1) * (2 * t + 5) for t in np.bincount(values))) / 18
    outcome = diagnostics.kendall(TIED)
    assert outcome.statistic == pytest.approx(concordance / np.sqrt(variance))
    assert outcome.p == pytest.approx(stats.kendalltau(np.arange(n), values).pvalue)


def test_friedman_agrees_with_scipy_on_ties():
    outcome = diagnostics.friedman(TIED)
    assert outcome[:2] == pytest.approx(tuple(stats.friedmanchisquare(*TIED)))
    assert outcome.p + outcome.p_lower == pytest.approx(1)


def test_a_checkerboard_has_closed_form_statistics():
    board = np.indices((10, 10)).sum(axis=0) % 2
    pairs = 10 * (9 + 8) + (9 + 8) * (
        8 + 9 + 10 + 9 + 8
    )  # each is perfectly correlated, one way or the other
    assert diagnostics.whiteness(board).statistic == pytest.approx(pairs)
    assert diagnostics.jarque_bera(board).statistic == pytest.approx(100 * (1 - 3) ** 2 / 24)


def test_chi_square_tails_match_li_and_tursun():
    tails = [_chi_square(statistic, 99).p for statistic in (84.11, 77.79, 69.05)]
    assert tails == pytest.approx([0.857, 0.943, 0.990], abs=1e-3)


@pytest.mark.parametrize(
    ("law", "high_pass", "rejected", "mean_friedman"),
    [
        ("normal", 0, [6, 5, 5, 5], 98.6),
        ("laplace", 0, [5, 4, 100, 6], 98.6),
        ("normal", 5, [0, 1, 5, 100], 84.6),
        ("normal", 3, None, 76.0),
    ],
)
def test_each_test_rejects_only_what_it_can_see(law, high_pass, rejected, mean_friedman):
    fields = getattr(np.random.default_rng(0), law)(size=(1000, 100, 100))
    if high_pass:
        fields -= ndimage.uniform_filter(fields, (1, high_pass, high_pass), mode="wrap")
    friedman = [diagnostics.friedman(field) for field in fields]
    assert np.mean([outcome.statistic for outcome in friedman]) == pytest.approx(mean_friedman, abs=2)
    if rejected:
        kendall = [diagnostics.kendall(field[:20, :10]) for field in fields]
        outcomes = np.array([kendall, friedman, *([test(field) for field in fields] for test in TESTS[2:])])
        np.testing.assert_allclose(100 * np.mean(outcomes[..., 1] < 0.05, axis=1), rejected, atol=2)


@pytest.mark.parametrize("test", TESTS)
def test_ignored_pixels_and_units_have_no_effect(test):
    wider = np.column_stack([TIED, np.full(9, np.inf)])
    for same in (wider, np.ma.array(np.nan_to_num(wider, posinf=50), mask=np.isinf(wider)), 1e-12 * TIED):
        assert test(same) == pytest.approx(test(TIED))
    with pytest.raises(ValueError, match="must not be constant"):
        test(np.ones((9, 9)))


def test_scnr_and_suppression_follow_their_definitions():
    board = 50.0 + 2 * (-1) ** np.indices((41, 41)).sum(axis=0)
    image, residual = board.copy(), (board - 50) / 20
    assert diagnostics.background_suppression(image, residual) == pytest.approx(20 * np.log10(20))
    image[19:22, 19:22], residual[19:22, 19:22] = 30, -10
    assert diagnostics.scnr(image, (20, 20), size=3) == pytest.approx(20)
    assert diagnostics.scnr_gain(image, residual, (20.2, 19.9), size=3) == pytest.approx(20)
    assert diagnostics.scnr(image[19:, 19:], (1, 1), size=3) == pytest.approx(20)
    with pytest.raises(ValueError, match="outside the image"):
        diagnostics.scnr(image, (41, 0))
    with pytest.raises(ValueError, match="image is flat"):
        diagnostics.scnr(np.ones((30, 30)), (9, 9))
    with pytest.raises(ValueError, match="residual has shape"):
        diagnostics.background_suppression(image, residual[1:])


def test_compare_ranks_predictors_and_sees_what_they_absorb(tmp_path):
    predictors = {"mean $\\": Uniform(size=3), "ring": Uniform(hole=3), "tree": Tree.train(clutter(0))}
    frames = [clutter(seed) for seed in (1, 2, 3)]
    result = pickle.loads(pickle.dumps(diagnostics.compare(predictors, iter(frames))))
    _, ring, tree = result.table
    assert result.table["amplitude"] == pytest.approx([8 / 9, 1, 1], abs=1e-4)
    assert tree["scnr_gain"] > ring["scnr_gain"] + 6
    assert tree["whiteness"] < ring["whiteness"]
    deviations = [predictors["ring"].residual(frame).std() for frame in frames]
    assert ring["deviation"] == pytest.approx(np.median(deviations))
    assert str(result).splitlines()[3].split()[:2] == ["tree", f"{tree['deviation']:.4g}"]
    figure = result.plot()
    figure.savefig(tmp_path / "comparison.png")
    assert [axes.get_title() for axes in figure.axes[:4]] == ["Frame", *predictors]


def test_compare_leaves_an_adaptive_predictor_alone_and_exposes_one_that_erases_all():
    adaptive = PseudoGradient()
    result = diagnostics.compare([adaptive, Fixed([[1.0]])], [clutter(1), clutter(2)])
    np.testing.assert_array_equal(adaptive.residual(clutter(3)), PseudoGradient().residual(clutter(3)))
    learner, eraser = result.table
    assert learner["scnr_gain"] > 6
    assert (eraser["suppression"], eraser["amplitude"]) == (np.inf, 0)
    assert np.isnan(eraser["scnr_gain"])
    assert result.plot().axes


def test_compare_ignores_masked_pixels_and_flat_frames():
    frame, mask = clutter(1), np.zeros((128, 160), bool)
    mask[:50, :70] = True
    first = diagnostics.compare([Uniform()], [np.where(mask, 1e6, frame)], mask=mask, size=9)
    second = diagnostics.compare([Uniform()], [np.where(mask, np.nan, frame), np.ones((40, 40))], size=9)
    assert first.table == second.table
    np.testing.assert_array_equal(np.isnan(first.residuals["1 Uniform"]), mask)


@pytest.mark.parametrize(
    ("predictors", "frames", "error", "message"),
    [
        ([], clutter(0), ValueError, "no predictors"),
        ({"a": "tree"}, clutter(0), TypeError, "'a' must be an object from dimtarget.predictors"),
        ([Uniform()], [], ValueError, "no frame has a 32x32 square"),
        ([Uniform()], clutter(0)[:20], ValueError, "no frame has a 32x32 square"),
    ],
)
def test_compare_names_bad_arguments(predictors, frames, error, message):
    with pytest.raises(error, match=message):
        diagnostics.compare(predictors, frames)
