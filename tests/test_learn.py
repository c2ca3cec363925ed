import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage, stats
from skimage import data

from dimtarget import filters
from dimtarget._core import learned as core

CLEAN = data.camera().astype(float)
NOISY = CLEAN + np.random.default_rng(0).normal(0, 20, CLEAN.shape)
HELD_OUT = (np.indices(CLEAN.shape) // 64).sum(axis=0) % 2 == 1
SMALL = NOISY[100:228, 150:310], CLEAN[100:228, 150:310]
QUICK = {"features": 5, "trees": 3, "stopping": None, "min_samples": 50}


def score(model):
    """The error on the camera image's held-out tiles, over the noise variance."""
    return np.mean((model(NOISY) - CLEAN)[HELD_OUT] ** 2) / 400


def fit_tiles(**options):
    options = {"features": 12, "trees": 1, "stopping": None} | options
    return filters.learn(NOISY, np.where(HELD_OUT, np.nan, CLEAN), **options)


@pytest.fixture(scope="module")
def denoiser():
    return filters.learn(NOISY, CLEAN, mask=HELD_OUT)


def test_default_options_denoise_the_camera_image(denoiser):
    assert score(denoiser) <= 0.152


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        *[({"features": k}, e) for k, e in {1: 0.263, 2: 0.212, 3: 0.189, 4: 0.178}.items()],
        *[({"features": k}, e) for k, e in {6: 0.170, 8: 0.160, 12: 0.159}.items()],
        ({"leaves": 1}, 0.242),
        ({"bank": "haar"}, 0.181),
        ({"trees": 8, "leaves": 32, "rate": 0.35}, 0.152),
    ],
)
def test_error_against_features_matches_a_numpy_study(options, expected):
    assert score(fit_tiles(**options)) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(
    ("depth", "expected"),
    [(0, 0.242), (2, 0.187), (4, 0.164), (6, 0.16), (8, 0.164), (12, 0.186), (18, 0.206)],
)
def test_deep_trees_overfit(depth, expected):
    model = fit_tiles(max_depth=depth, leaves=8192, min_samples=30)
    assert score(model) == pytest.approx(expected, abs=0.02 if depth > 8 else 0.006)


def test_growth_keeps_the_first_eight_features():
    model = filters.learn(NOISY, CLEAN, features=12, trees=1, leaves=32)
    assert model.features == filters.feature_names()[:8]
    scores = model.report.features["error"] / 400
    assert scores[7] == pytest.approx(0.165, abs=0.006)
    splits = [core.splits_to_separate(scores[k], scores[k + 1]) for k in range(8)]
    assert 5e2 < min(splits[:7]) < max(splits[:7]) < 2e6 < splits[7]


def equal_models(random):
    field = random.normal(size=(128, 128))
    across = ndimage.uniform_filter(field, (1, 5), mode="wrap")
    down = ndimage.uniform_filter(field, (5, 1), mode="wrap")
    return across * np.sqrt(5), down * np.sqrt(5)


@pytest.mark.parametrize(("independent", "expected"), [(False, [1, 37, 79, 91]), (True, [1, 20, 68, 90])])
def test_the_interval_rule_separates_equal_models(independent, expected):
    random = np.random.default_rng(0)
    splits = np.array([1, 10, 100, 1000])
    separated = np.zeros(4)
    for _ in range(1000):
        errors = random.normal(size=(2, 128, 128)) if independent else equal_models(random)
        first, second = np.abs(errors) > 1.5
        # Over N random halves, each pixel is counted a binomial number of times.
        both, *own = (
            random.binomial(splits * x.sum(), 0.5) for x in (first & second, first > second, second > first)
        )
        counts = (both + own) / splits
        separated += splits > [core.splits_to_separate(*pair) for pair in counts.T]
    np.testing.assert_allclose(separated / 10, expected, atol=5)


def test_a_paired_test_holds_its_level_on_blocks_but_not_on_pixels():
    random = np.random.default_rng(0)
    by_pixel, by_block = [], []
    for _ in range(1000):
        first, second = equal_models(random)
        falls = first**2 - second**2
        by_pixel.append(core.paired_t(falls.ravel().tolist()))
        blocks = falls.reshape(8, 16, 8, 16).mean(axis=(1, 3)).ravel()
        by_block.append(core.paired_t(blocks))
    assert by_block[-1] == pytest.approx(stats.ttest_1samp(blocks, 0).statistic)
    assert 100 * np.mean(np.abs(by_pixel) > 1.96) == pytest.approx(23, abs=4)
    assert 100 * np.mean(np.abs(by_block) > stats.t.ppf(0.975, 63)) == pytest.approx(5.7, abs=2)


def test_blocks_skip_a_useless_feature_and_intervals_stop_at_it():
    image = np.random.default_rng(0).normal(size=(128, 128))
    names = ["m1", "gx1", "d2", "gy1"]
    values = filters.features(image, features=names)
    wanted = values[0] + values[1] + values[3] + np.random.default_rng(1).normal(0, 0.3, image.shape)
    options = {"features": names, "leaves": 1, "trees": 1}
    assert filters.learn(image, wanted, **options).features == ["m1", "gx1", "gy1"]
    assert filters.learn(image, wanted, stopping="interval", **options).features == ["m1", "gx1"]


def ridge_fit(features, wanted, ridge):
    centred = features - features.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + ridge * np.eye(centred.shape[1]), centred.T @ wanted)
    fitted = wanted.mean() + centred @ weights
    return fitted, np.sum((wanted - fitted) ** 2) + ridge * weights @ weights


def test_the_first_split_and_its_leaves_are_those_of_an_exhaustive_search(each_simd):
    noisy, clean = (image[:64, :80] for image in SMALL)
    raw = filters.features(noisy, features=9).reshape(9, -1).T.astype(float)
    standard, wanted = (raw - raw.mean(axis=0)) / raw.std(axis=0), clean.ravel()
    cuts = [
        size <= edge
        for size in np.abs(raw).T
        for edge in np.quantile(size, np.arange(1, 16) / 16, method="inverted_cdf")
    ]
    best = min(cuts, key=lambda low: sum(ridge_fit(standard[s], wanted[s], 30)[1] for s in (low, ~low)))
    model = filters.learn(noisy, clean, features=9, trees=1, leaves=2, ridge=30, stopping=None)
    for side in (best, ~best):
        expected = ridge_fit(standard[side], wanted[side], 30)[0]
        np.testing.assert_allclose(model(noisy).ravel()[side], expected, atol=1e-3)


def test_it_deblurs_and_imitates_a_median_filter():
    train, test = CLEAN[64:256, 128:320], CLEAN[256:448, 200:392]
    blurred = ndimage.gaussian_filter(test, 1)
    sharpen = filters.learn(ndimage.gaussian_filter(train, 1), train)
    assert np.mean((sharpen(blurred) - test) ** 2) < 0.4 * np.mean((blurred - test) ** 2)

    median = ndimage.median_filter(test, 5, mode="mirror")
    imitate = filters.learn(train, ndimage.median_filter(train, 5, mode="mirror"))
    mean = ndimage.uniform_filter(test, 5, mode="mirror")
    assert np.mean((imitate(test) - median) ** 2) < 0.5 * np.mean((mean - median) ** 2)


@pytest.mark.parametrize("stopping", ["blocks", "interval", None])
@pytest.mark.parametrize("bank", ["centred", "haar"])
def test_the_budget_is_never_exceeded(bank, stopping):
    for budget in [8, 9.5, *np.geomspace(15, 400, 6)]:
        model = filters.learn(*SMALL, budget=budget, bank=bank, features=6, stopping=stopping)
        assert model.cost <= budget
        for table in (model.report.features, model.report.depths, model.report.stages):
            assert (table["cost"] <= budget + 1e-9).all()


def test_cost_counts_boxes_combinations_depth_and_weights():
    model = filters.learn(*SMALL, features=["m1", "m0-m1", "c1"], trees=1, leaves=2, stopping=None)
    assert model.cost == 2 + 4 * 4 + (1 + 3) + 1 + 2 * 3


def test_a_larger_budget_buys_a_lower_error():
    errors = [filters.learn(*SMALL, budget=budget).report.error for budget in (10, 30, 300)]
    assert errors[0] > errors[1] > errors[2]


def test_the_report_traces_features_depth_and_cost(denoiser, tmp_path):
    report = denoiser.report
    assert report.features["feature"].tolist() == filters.feature_names()
    assert report.depths["error"][0] > 1.3 * report.depths["error"].min()
    (kept,) = report.stages[report.stages["kept"]]
    assert kept["error"] == report.error == pytest.approx(400 * score(denoiser), rel=0.15)
    assert kept["trees"] == len(denoiser.leaves) - 1
    assert kept["cost"] == pytest.approx(denoiser.cost, rel=0.02)
    assert "m0-m1" in str(report)
    figure = report.plot()
    figure.savefig(tmp_path / "report.png")
    np.testing.assert_array_equal(figure.axes[1].lines[0].get_ydata(), report.depths["error"])
    with pytest.raises(ValueError, match="nothing to plot"):
        filters.learn(*SMALL, **QUICK).report.plot()


@pytest.mark.parametrize("options", [{"features": 6}, QUICK, {"bank": "ring", "stopping": None, "trees": 2}])
def test_threads_change_no_bit(options):
    outputs = [filters.learn(*SMALL, threads=n, **options)(NOISY, threads=n) for n in (1, 2, 8)]
    np.testing.assert_array_equal(outputs[1:], outputs[:2])


def test_a_filter_pickles_with_its_report(denoiser):
    restored = pickle.loads(pickle.dumps(denoiser))
    np.testing.assert_array_equal(restored(SMALL[0]), denoiser(SMALL[0]))
    assert str(restored.report) == str(denoiser.report)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_units_do_not_matter(scale):
    scale = 2.0 ** round(np.log2(scale))
    scaled = filters.learn(SMALL[0] * scale, SMALL[1] * scale, **QUICK)
    expected = filters.learn(*SMALL, **QUICK)(SMALL[0])
    np.testing.assert_allclose(scaled(SMALL[0] * scale) / scale, expected, atol=1e-3)


def test_lists_stacks_and_generators_in_any_layout_give_one_filter():
    noisy, clean = (np.round(image).reshape(2, 64, 160) for image in SMALL)
    expected = filters.learn(noisy, clean, **QUICK)(NOISY)
    for convert in (list, iter, np.asfortranarray, lambda x: x.astype(">i2"), np.ndarray.tolist):
        np.testing.assert_array_equal(filters.learn(convert(noisy), convert(clean), **QUICK)(NOISY), expected)


def test_masks_nan_and_infinity_are_equivalent_and_hide_their_values():
    noisy, clean = SMALL
    mask = np.random.default_rng(0).random(noisy.shape) < 0.002
    mask[30:60, 120:140] = True
    model = filters.learn(noisy, clean, mask=mask, **QUICK)
    assert model.report.samples == np.sum(~ndimage.maximum_filter(mask, 9, mode="mirror"))
    expected = model(noisy, mask=mask)
    np.testing.assert_array_equal(np.isnan(expected), mask)
    far = ~ndimage.maximum_filter(mask, 9)
    np.testing.assert_allclose(expected[far], model(noisy)[far], atol=1e-3)
    assert np.abs(expected - model(noisy))[~far & ~mask].mean() < 2
    hidden = np.ma.array(np.where(mask, 1e9, noisy), mask=mask)
    for spoiled in (hidden, np.where(mask, np.nan, noisy), np.where(mask, -np.inf, noisy)):
        np.testing.assert_array_equal(filters.learn(spoiled, clean + 99 * mask, **QUICK)(spoiled), expected)


@pytest.mark.parametrize("stopping", ["blocks", "interval", None])
def test_flat_examples_give_a_constant_filter(stopping):
    model = filters.learn(np.full((9, 9), 0.1), np.full((9, 9), 7), stopping=stopping)
    np.testing.assert_allclose(model(SMALL[0]), 7, rtol=1e-6)


def test_sampling_is_even_over_the_images():
    flat = np.zeros((40, 40))
    model = filters.learn([flat] * 200, (flat + i for i in range(200)), samples=4000, **QUICK)
    assert 3500 <= model.report.samples <= 4000
    assert model(flat)[0, 0] == pytest.approx(99.5, abs=3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_does_not_grow_with_the_images():
    script = """if True:
        import re, numpy as np
        from dimtarget import filters
        image = np.random.default_rng(0).normal(size=(128, 128))
        for count in (100, 1000):
            inputs, wanted = ((image + i for i in range(count)) for _ in range(2))
            filters.learn(inputs, wanted, features=4, trees=1, stopping=None, threads=1)
            print(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
    """
    few, many = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert many < 1.2 * few


@pytest.mark.parametrize(
    ("inputs", "wanted", "options", "message"),
    [
        (SMALL, [SMALL[1], CLEAN], {}, "pair 1 does not match: the input is 128x160, but .* 512x512"),
        (SMALL, SMALL[1], {}, "more inputs than wanted images, which end after 1"),
        (SMALL[0], SMALL, {}, "more wanted images than inputs"),
        (SMALL, SMALL, {"mask": [HELD_OUT[:128, :160]]}, "more inputs than masks"),
        (*SMALL, {"mask": HELD_OUT}, r"mask has shape \(512, 512\)"),
        ([], [], {}, "no images"),
        (np.zeros((0, 5)), np.zeros((0, 5)), {}, "empty"),
        (np.zeros((20, 20, 3)), np.zeros((20, 20, 3)), {}, "looks like colour"),
        (np.zeros(9), np.zeros(9), {}, r"must be \(row, col\)"),
        (SMALL[0], SMALL[1] * np.nan, {}, "only 0 pixels can be learned from"),
        (*SMALL, {"budget": 7.9}, "budget of 7.9 operations per pixel is impossible.* takes 8"),
        (*SMALL, {"budget": np.nan}, "impossible"),
        (*SMALL, {"budget": 200, "bank": "ring"}, "impossible.* takes 251"),
        (*SMALL, {"stopping": "never"}, "stopping must be one of"),
        *[(*SMALL, {name: 0}, f"{name} must be") for name in ("trees", "leaves", "min_samples", "ridge")],
        *[(*SMALL, {name: -1}, f"{name} must be") for name in ("max_depth", "rate", "samples", "threads")],
    ],
)
def test_bad_requests_are_named(inputs, wanted, options, message):
    with pytest.raises(ValueError, match=message):
        filters.learn(inputs, wanted, **options)


@pytest.mark.parametrize("inputs", ["noisy.png", None, np.zeros((9, 9), complex)])
def test_what_is_no_image_is_a_type_error(inputs):
    with pytest.raises(TypeError, match="input must"):
        filters.learn(inputs, np.zeros((9, 9)))
