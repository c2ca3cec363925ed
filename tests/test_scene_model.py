"""What a stream knows of its scene outlasts any one event."""

import numpy as np
import pytest
from scipy import ndimage

import dimtarget as dt
from planting import correlated, hits, noise, plant

SHAPE = (160, 192)
pytestmark = pytest.mark.parametrize("seed", range(2))


def crossing(count):
    return np.array([(70 + 0.4 * i, 15 + 2.2 * i) for i in range(count)])


def judge(found, path, frames):
    """The share of `frames` in which the target is found, its ids, and the other rows in them."""
    found = found[np.isin(found["frame"], frames)]
    mine = np.hypot(*(np.c_[found["row"], found["col"]] - path[found["frame"]]).T) < 3
    return len(set(found["frame"][mine])) / len(frames), len(set(found["track"][mine])), (~mine).sum()


def stars_at(rng, count=40):
    return rng.uniform(5, np.subtract(SHAPE, 5), (count, 2)), 8 * 50 ** rng.random(count)


UPSETS = {
    "half zeros": lambda x, rng: np.where(np.arange(160)[:, None] > 60, 0, x),
    "a band of white": lambda x, rng: np.where(abs(np.arange(160)[:, None] - 84) < 4, 255, x),
    "snow": lambda x, rng: rng.uniform(0, 255, SHAPE),
    "torn": lambda x, rng: np.vstack([x[:50], np.roll(x[50:], 40, axis=1)]),
    "another scene": lambda x, rng: x[::-1],
    "a flash": lambda x, rng: np.minimum(2.5 * x, 255),
    "a whiteout": lambda x, rng: 250 + rng.normal(0, 0.5, SHAPE).round(),
    "a glare": lambda x, rng: plant(x, [(80, 100)], 200, 30),
}


@pytest.mark.parametrize("pan", [0, 1])
@pytest.mark.parametrize("length", [1, 3])
@pytest.mark.parametrize("kind", UPSETS)
def test_the_next_good_frame_is_searched_as_well_as_the_last(seed, kind, length, pan):
    ground = ndimage.gaussian_filter(noise((160, 260), seed), 2.5)
    ground, path, rng = 100 + 20 * ground / ground.std(), crossing(60), np.random.default_rng(seed)
    clip = np.stack(
        [
            plant(ground[:, pan * i :][:, :192] + noise(SHAPE, 100 * seed + i), [at], 12, 1.3)
            for i, at in enumerate(path)
        ]
    )
    for i in range(30, 30 + length):
        clip[i] = UPSETS[kind](clip[i], rng)
    found = dt.detect(clip, moving_only=True)
    seen, _, false = judge(found, path, range(30 + length, 40 + length))
    assert seen >= 0.9 and false <= 4 * length
    assert judge(found, path, [*range(20, 30), *range(30 + length, 60)])[1] == 1


def test_a_lasting_change_is_soon_part_of_the_scene(seed):
    ground, path = 100 + 5 * correlated(SHAPE, 0.9, seed), crossing(70)
    lit = ground.copy()
    lit[60:110, 100:170] += 60 + 30 * correlated((50, 70), 0.8, seed)
    clip = np.stack(
        [plant((lit if i >= 30 else ground) + noise(SHAPE, i), [at], 12, 1.3) for i, at in enumerate(path)]
    )
    seen, _, false = judge(dt.detect(clip, moving_only=True), path, range(40, 70))
    assert seen >= 0.9 and false <= 5


@pytest.mark.parametrize("moving_only", [False, True])
def test_a_half_turn_of_the_field(seed, moving_only):
    stars, peaks = stars_at(np.random.default_rng(seed))
    path = crossing(50)
    clip = np.stack(
        [
            plant(plant(noise(SHAPE, i), stars + 3 * (i >= 25), peaks, 1.3), [at], 12, 1.3)
            for i, at in enumerate(path)
        ]
    )
    clip[25:], path[25:] = clip[25:, ::-1, ::-1].copy(), np.subtract(SHAPE, 1) - path[25:]
    found = dt.detect(clip, moving_only=moving_only)
    seen, _, false = judge(found, path, range(22, 34))
    assert seen >= 0.7 and (false <= 3 or not moving_only)
    before, after = (found["track"][found["frame"] == frame] for frame in (24, 26))
    assert moving_only or np.isin(before, after).mean() > 0.9


@pytest.mark.parametrize(("width", "brightness"), [(0.15, 0), (0, 0.2), (0.1, 0.1)])
def test_stars_that_change_are_no_movers(seed, width, brightness):
    rng = np.random.default_rng(seed)
    (stars, peaks), path = stars_at(rng), crossing(50)
    clip = []
    for i, at in enumerate(path):
        wider, twinkle = np.exp(rng.normal(0, width)), np.exp(rng.normal(0, brightness, len(peaks)))
        field = plant(noise(SHAPE, i), stars, peaks * twinkle / wider**2, 1.3 * wider)
        clip.append(plant(field, [at], 10 / wider**2, 1.3 * wider))
    seen, _, false = judge(dt.detect(np.stack(clip), moving_only=True), path, range(3, 50))
    assert seen > 0.7 and false <= 16  # among 1,900 sightings of stars


def test_cloud_that_drifts_over_stars(seed):
    (stars, peaks), path = stars_at(np.random.default_rng(seed), 25), crossing(60)
    cloud = ndimage.gaussian_filter(noise((160, 400), seed), 15)
    cloud, field = 0.6 / (1 + np.exp(-3 * cloud / cloud.std())), plant(np.zeros(SHAPE), stars, peaks, 1.3)
    covers = (cloud[:, 3 * i :][:, :192] for i in range(60))
    clip = [
        plant(field * (1 - c) + 25 * c + noise(SHAPE, i), [path[i]], 10, 1.3) for i, c in enumerate(covers)
    ]
    seen, _, false = judge(dt.detect(np.stack(clip), moving_only=True), path, range(2, 60))
    assert seen > 0.75 and false <= 9


@pytest.mark.parametrize("pan", [0, 1])
def test_borders_give_no_more_false_rows_than_the_middle(seed, pan):
    ground = 8 * correlated((400, 400), 0.9, seed)
    clip = np.stack([ground[pan * i :, pan * i :][:96, :96] + noise((96, 96), i) for i in range(300)])
    found = dt.detect(clip, pfa=1e-4, moving_only=True)
    near = (
        np.minimum(np.minimum(found["row"], found["col"]), 95 - np.maximum(found["row"], found["col"])) < 7.5
    )
    assert len(found) > 80 and near.mean() < 1.25 * (1 - (80 / 96) ** 2)


def test_a_steady_targets_score_does_not_jump(seed):
    ground = 4 * correlated(SHAPE, 0.9, seed)
    path = crossing(70)
    found = dt.detect(
        np.stack([plant(ground + noise(SHAPE, i), [at, (30, 30)], 25, 1.2) for i, at in enumerate(path)])
    )
    for track in np.flatnonzero(np.bincount(found["track"]) > 60):
        scores = found["score"][(found["track"] == track) & (found["frame"] > 8)]
        assert scores.min() > 0.6 * np.median(scores)
    assert hits(found, [(30, 30), path[-1]]).all()


def test_particles_that_drift_together(seed):
    starts = np.c_[np.linspace(10, 150, 12), np.random.default_rng(seed).uniform(5, 100, 12)]
    clip = np.stack(
        [plant(noise(SHAPE, i), [*(starts + np.array([0, 2 * i])), (64, 185)], 15, 1.3) for i in range(35)]
    )
    last = (found := dt.detect(clip))[found["frame"] == 34]
    assert hits(last, [*(starts + np.array([0, 68])), (64, 185)]).all()
    movers = dt.detect(clip, moving_only=True, camera="fixed")
    assert (
        hits(movers[movers["frame"] == 34], starts + np.array([0, 68])).all()
        and not hits(movers, [(64, 185)]).any()
    )
    tracks = dt.track_table(movers)
    assert np.median(tracks["col_velocity"][tracks["count"] > 25]) == pytest.approx(2, abs=0.02)
