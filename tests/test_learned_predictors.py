import pickle

import numpy as np
import pytest
from scipy import ndimage

from dimtarget import filters
from dimtarget._core import learned as core
from dimtarget.predictors import RBF, Tree, Uniform


def clutter(seed):
    """Streaks that run across in the left half, and down in the right half."""
    random = np.random.default_rng(seed)
    across, down = (ndimage.gaussian_filter(random.normal(size=(160, 96)), s) for s in ((0.7, 6), (6, 0.7)))
    return 100 + np.hstack([300 * across, 60 * down]) + random.normal(0, 0.5, (160, 192))


TRAIN, TEST = clutter(0), clutter(1)


@pytest.fixture(scope="module", params=[Tree, RBF])
def trained(request):
    return request.param.train(TRAIN)


@pytest.mark.parametrize(("size", "hole"), [(3, 0), (7, 0), (7, 3), (11, 5)])
def test_uniform_subtracts_the_window_mean(size, hole):
    window = (
        np.pad(np.zeros((hole, hole)), (size - hole) // 2, constant_values=1)
        if hole
        else np.ones((size, size))
    )
    expected = TEST - ndimage.correlate(TEST, window / window.sum(), mode="mirror")
    predictor = pickle.loads(pickle.dumps(Uniform(size=size, hole=hole)))
    np.testing.assert_allclose(predictor.residual(TEST), expected, atol=1e-3)


def test_only_the_full_window_absorbs_part_of_a_point(trained):
    planted = TEST.copy()
    planted[50, 60] += 49
    for predictor, kept in [(Uniform(), 48), (Uniform(hole=3), 49), (trained, 49)]:
        assert (predictor.residual(planted) - predictor.residual(TEST))[50, 60] == pytest.approx(
            kept, abs=1e-3
        )


def test_the_tree_beats_one_linear_predictor_and_all_beat_the_mean(trained):
    tree, linear = (Tree.train(TRAIN, leaves=leaves).residual(TEST).std() for leaves in (None, 1))
    assert tree < 0.9 * linear
    assert trained.residual(TEST).std() < 0.4 * Uniform(hole=3).residual(TEST).std()


def test_the_level_and_the_scale_of_the_frames_do_not_matter(trained):
    expected = trained.residual(TEST)
    np.testing.assert_allclose(np.std(trained.residual(TEST + 60_000)), expected.std(), rtol=0.01)
    for scale in (2.0**-40, 2.0**40):
        scaled = type(trained).train(TRAIN * scale).residual(TEST * scale)
        np.testing.assert_allclose(scaled / scale, expected, atol=0.01)


def test_a_hot_pixel_in_training_does_no_harm(trained):
    spoiled = TRAIN.copy()
    spoiled[70, 40] = 65_535
    deviation = type(trained).train(spoiled).residual(TEST).std()
    assert deviation == pytest.approx(trained.residual(TEST).std(), rel=0.05)


def test_threads_and_pickling_change_no_bit(trained):
    expected = trained.residual(TEST, threads=1)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(trained)).residual(TEST, threads=3), expected)


@pytest.mark.parametrize("kind", [Tree, RBF])
def test_masked_values_and_flat_frames(kind):
    mask = TRAIN > 140
    first, second = (kind.train([np.where(mask, junk, TRAIN)], mask=mask) for junk in (0, 1e9))
    np.testing.assert_array_equal(first.residual(TEST), second.residual(TEST))
    flat = np.full((20, 20), 5)
    np.testing.assert_allclose(kind.train(flat).residual(flat), 0, atol=1e-6)


@pytest.mark.parametrize("spread", [0.7, 20])
def test_the_network_grows_as_published(each_simd, spread):
    random = np.random.default_rng(0)
    x = random.normal(size=(301, 3)).astype(np.float32).astype(float)
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2]
    design, centres = np.ones((301, 1)), []
    for _ in range(11):
        fitted = design @ np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), design.T @ y)
        centres.append(next(i for i in np.argsort(-np.abs(y - fitted)) if i not in centres))
        distances = np.linalg.norm(x - x[centres[-1]], axis=1)
        design = np.column_stack([design, np.exp(-np.log(2) * (distances / spread) ** 2)])
    network = core.RbfNetwork.fit(x.T, y, core.RbfOptions(units=10, spread=spread, ridge=1e-6, goal=0))
    np.testing.assert_allclose(network(x.T), fitted, atol=1e-3)


def test_growth_stops_at_the_goal_and_reuses_no_centre():
    full = RBF.train(TRAIN)
    assert full.units == 40
    assert 0 < RBF.train(TRAIN, goal=2 * full.residual(TRAIN).std()).units < 40
    stripes = np.tile([0, 9], (21, 11))
    assert len(np.unique(filters.features(stripes, bank="ring").reshape(40, -1), axis=1).T) == 2
    assert RBF.train(stripes).units == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Uniform(size=4), "size must be odd"),
        (lambda: Uniform(hole=7), "hole must be"),
        (lambda: Uniform(hole=-1), "hole must be"),
        (lambda: Tree.train([]), "no images"),
        (lambda: Tree.train(TRAIN, leaves=0), "leaves must be"),
        (lambda: RBF.train(TRAIN[:3, :3]), "only 9 pixels"),
        (lambda: RBF.train(TRAIN, units=-1), "units must be"),
        (lambda: RBF.train(TRAIN, spread=0), "spread must be"),
        (lambda: RBF.train(TRAIN, ridge=0), "ridge must be"),
    ],
)
def test_bad_options_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_an_untrained_predictor_points_to_train():
    with pytest.raises(TypeError, match=r"Tree\.train\(frames\)"):
        Tree()
