import pickle

import numpy as np
import pytest
from scipy import ndimage, stats

from dimtarget.thresholds import Gaussian, OneLoop, TwoLoop, Windowed

ALL = [Gaussian, Windowed, lambda: Windowed(tail="student"), OneLoop, TwoLoop]


def white(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@pytest.fixture(scope="module")
def flickering():
    """Ten clips whose deviation doubles down the rows, and whose variance is tenfold in odd frames."""
    deviation = np.linspace(1, 2, 128)[:, None] * np.tile([1, 10**0.5], 30)[:, None, None]
    return deviation * white((10, 60, 128, 128)), deviation


def levels(make, clips):
    thresholds = [make() for _ in clips]
    return np.array(
        [[t.decide(x, pfa=1e-3).level for x in clip] for t, clip in zip(thresholds, clips, strict=True)]
    )


@pytest.mark.parametrize(
    ("make", "pd"),
    [
        (lambda: Windowed(tail="student"), 0.811),
        (lambda: TwoLoop(unit=1, median=1, factor=3), 0.784),
        (lambda: OneLoop(step=1, unit=1, level=3), 0.536),
        (lambda: OneLoop(step=0.1, unit=1, level=3), 0.380),
    ],
)
def test_thresholds_under_a_jumping_variance(flickering, make, pd):
    clips, deviation = flickering
    margin = (clips - levels(make, clips))[:, 10:]
    assert np.mean(margin >= 0) == pytest.approx(1e-3, rel=0.05)
    assert np.mean(margin + 4 * deviation[10:] >= 0) == pytest.approx(pd, abs=0.01)


def test_one_loop_gathers_its_alarms_where_the_variance_is_high(flickering):
    alarms = (flickering[0] >= levels(lambda: OneLoop(step=1, unit=1, level=3), flickering[0]))[:, 10:]
    assert [alarms[:, 0::2].mean(), alarms[:, 1::2].mean()] == pytest.approx([0.23e-3, 1.77e-3], rel=0.1)


def test_two_loops_lock_in_two_frames(flickering):
    alarms = flickering[0] >= levels(lambda: TwoLoop(unit=1, median=1, factor=3), flickering[0])
    assert alarms.sum(axis=(2, 3)).mean(axis=0)[:5] == pytest.approx([48, 20, 16, 16, 16], abs=3)


def test_two_loops_fail_on_the_median_of_the_statistic_itself(flickering):
    clips = flickering[0][:2]
    level = levels(lambda: TwoLoop(median_step=0.05, magnitude=False, unit=1, median=1, factor=3), clips)
    assert np.mean((clips >= level)[:, 10:]) == pytest.approx(0.49, abs=0.02)


def test_one_loop_finds_the_quantile_and_masks_frequent_targets():
    means, pds = [], []
    for seed in range(10):
        x = white((2000, 1000), seed)
        means.append(OneLoop(unit=1).decide(x, pfa=1e-3).level[1000:].mean())
        x[:, 500] += 6
        thresholds = OneLoop(step=0.05, unit=1), Gaussian(deviation=1)
        pds.append([np.mean((x >= t.decide(x, pfa=1e-4).level)[1000:, 500]) for t in thresholds])
    assert np.mean(means) == pytest.approx(3.092, abs=0.01)
    assert np.mean(pds, axis=0) == pytest.approx([0.10, 0.988], abs=0.01)


def test_the_fitted_tail_keeps_frequent_targets():
    x = white((1000, 1000))
    x[12::25, 20::40] += 6
    assert np.mean((x >= Windowed().decide(x, pfa=1e-4).level)[12::25, 20::40]) == pytest.approx(
        0.974, abs=0.015
    )


@pytest.mark.parametrize("pfa", [0.3, 1e-3, 1e-12])
def test_the_window_is_a_student_test_on_the_pixels_present(each_simd, pfa):
    x = white((75, 43)).astype(float)
    x[10:30, 5:25] = np.nan
    x[60, 20] = 1e5
    ring = np.ones((9, 9))
    ring[3:6, 3:6] = 0
    total, count = (
        ndimage.correlate(y, ring, mode="constant") for y in (np.nan_to_num(x) ** 2, 1.0 * (x == x))
    )
    decision, valid = Windowed(window=9, hole=3, tail="student").decide(x, pfa=pfa), x == x
    scale = np.sqrt(total[valid] / count[valid])
    np.testing.assert_allclose(decision.level[valid], (scale * stats.t.isf(pfa, count[valid])), rtol=1e-4)
    tail = stats.t.logsf(x[valid] / scale, count[valid]) / -np.log(10)
    alarms = (x >= decision.level)[valid] & np.isfinite(tail)
    np.testing.assert_allclose(decision.scores(x)[valid][alarms], tail[alarms], rtol=1e-4)


def test_the_fitted_tail_holds_the_rate_on_heavy_tails():
    x = np.random.default_rng(0).standard_t(4, (1500, 1500))
    fitted, student = (
        np.mean(x >= Windowed(tail=tail).decide(x, pfa=1e-4).level) for tail in ("fitted", "student")
    )
    assert 0.5e-4 < fitted < 2e-4
    assert student > 20e-4


@pytest.mark.parametrize("make", [Gaussian, Windowed, lambda: Windowed(tail="student")])
def test_a_score_is_the_smallest_rate_that_reports_it(make):
    x = white((100, 120))
    x[1, 50] = 5
    rate = 10 ** -make().decide(x, pfa=1e-3).scores(x)[1, 50]
    assert make().decide(x, pfa=rate).level[1, 50] == pytest.approx(5, rel=1e-4)


@pytest.mark.parametrize("make", ALL)
def test_the_rate_holds_beside_ignored_pixels_at_any_scale(make):
    x = white((600, 500))
    x[100:300, 100:300] = np.nan
    x[::7, ::5] = np.inf
    level = make().decide(x, pfa=1e-3).level
    assert (np.isinf(level) == ~np.isfinite(x)).all()
    assert np.mean((x >= level)[np.isfinite(x)]) == pytest.approx(1e-3, rel=0.2)
    masked = np.ma.array(np.nan_to_num(x, posinf=9), mask=~np.isfinite(x))
    np.testing.assert_array_equal(make().decide(masked, pfa=1e-3).level, level)
    for scale in 2.0**-90, 2.0**90:
        np.testing.assert_allclose(make().decide(scale * x, pfa=1e-3).level / scale, level, rtol=1e-5)


@pytest.mark.parametrize("make", ALL)
def test_blank_frames_raise_no_alarm_and_teach_nothing(make):
    threshold, x = make(), white((100, 100))
    for blank in np.zeros((100, 100)), np.full((100, 100), np.nan):
        assert not (blank >= threshold.decide(blank, pfa=1e-3).level).any()
    np.testing.assert_array_equal(threshold.decide(x, pfa=1e-3).level, make().decide(x, pfa=1e-3).level)


@pytest.mark.parametrize("make", ALL)
def test_scores_are_finite_and_the_floor_holds(make):
    x = white((100, 100))
    x[50, 50] = 1e30
    scores = make().decide(x, pfa=1e-3).scores(x)
    assert np.isfinite(scores).all()
    assert scores[50, 50] > 20
    assert scores[scores > 0].min() >= 3 - 1e-6
    assert make().decide(1e-3 * white((100, 100)), pfa=1e-3, floor=1).level.min() > 2


@pytest.mark.parametrize("make", [Gaussian, Windowed, OneLoop, TwoLoop])
def test_state_carries_on_through_clones_and_pickles(make):
    threshold, x = make(), white((100, 100))
    threshold.decide(2 * white((100, 100), 1) ** 3, pfa=1e-3)
    copies = threshold.clone(), pickle.loads(pickle.dumps(threshold))
    level = threshold.decide(x, pfa=1e-3, threads=1).level
    for copy in copies:
        np.testing.assert_array_equal(copy.decide(x, pfa=1e-3, threads=8).level, level)
    assert (level != make().decide(x, pfa=1e-3).level).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gaussian().decide([[1]], pfa=0), "pfa must be"),
        (lambda: Gaussian().decide([1], pfa=0.1), "must be 2-D"),
        (lambda: Gaussian(deviation=np.nan), "deviation must be"),
        (lambda: Gaussian(memory=1), "memory must be"),
        (lambda: Windowed(window=20), "must be odd"),
        (lambda: Windowed(hole=21), "hole must be"),
        (lambda: OneLoop(step=0), "step must be"),
        (lambda: TwoLoop(unit=-1), "unit must be"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
