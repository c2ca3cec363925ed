"""One id for one object, however it moves, looks or is timed."""

import numpy as np
import pytest

import dimtarget as dt
from planting import correlated, noise, plant

SHAPE = (128, 256)
pytestmark = pytest.mark.parametrize("seed", range(2))


def line(start, velocity, count):
    return np.add(start, np.outer(np.arange(count), velocity))


def film(seed, places, peak=60, shape=SHAPE, sigma=1.3):
    """`places` has each frame's points. The ground is smooth and still."""
    ground = 4 * correlated(shape, 0.95, seed)
    return np.stack(
        [plant(ground + noise(shape, 1000 * seed + i), at, peak, sigma) for i, at in enumerate(places)]
    )


def on_path(found, path, within=3):
    apart = np.hypot(*(np.c_[found["row"], found["col"]] - np.asarray(path)[found["frame"]]).T)
    return found[apart < within]


def assert_one_id(found, path, frames=None, within=3):
    mine = on_path(found[np.isin(found["frame"], frames)] if frames else found, path, within)
    assert len(set(mine["track"])) == 1
    assert len(mine) == len(set(mine["frame"])) >= 0.95 * len(frames or path)


@pytest.mark.parametrize("speed", [25, 60, 90])
def test_a_fast_target_that_enters_late(seed, speed):
    path = line((40, 20 - 10 * speed), (0.7, speed), 24)
    found = dt.detect(film(seed, [[at] if at[1] > 0 else [] for at in path], shape=(96, 1280)))
    assert_one_id(found, path, range(11, 24))


def test_several_fast_targets(seed):
    rng = np.random.default_rng(seed)
    paths = [
        line((25 + 30 * i, rng.uniform(10, 60)), (rng.uniform(-1, 1), rng.uniform(35, 60)), 14)
        for i in range(4)
    ]
    found = dt.detect(film(seed, np.stack(paths, 1), shape=(144, 880)))
    for path in paths:
        assert_one_id(found, path, range(2, 14))


@pytest.mark.parametrize(("speed", "degrees"), [(3, 30), (20, 15), (40, 25)])
def test_a_turn_after_a_straight_run(seed, speed, degrees):
    steps = speed * np.exp(1j * np.radians(degrees) * np.maximum(np.arange(30) - 7, 0))
    path = np.c_[steps.cumsum().imag, steps.cumsum().real]
    path += 20 - path.min(axis=0)
    assert_one_id(dt.detect(film(seed, path[:, None], shape=tuple(path.max(axis=0).astype(int) + 20))), path)


@pytest.mark.parametrize("speed", [2, 12])
def test_a_target_that_bounces(seed, speed):
    path = np.c_[np.full(36, 60), 20 + speed * (18 - abs(np.arange(36) - 18))]
    assert_one_id(dt.detect(film(seed, path[:, None])), path)


@pytest.mark.parametrize("velocity", [(5, 17), (0, 30), (10, 40)], ids=str)
def test_a_streak(seed, velocity):
    path = line((30, 40), velocity, 12)
    smeared = [at + np.outer(np.linspace(-0.5, 0.5, 41), velocity) for at in path]
    found = dt.detect(film(seed, smeared, peak=np.hypot(*velocity) / 5, shape=(176, 528)))
    assert_one_id(found, path, range(2, 12), within=0.6 * np.hypot(*velocity))


@pytest.mark.parametrize("speed", [4, 12, 30])
@pytest.mark.parametrize("sigma", [0.9, 2])
def test_an_interlaced_camera(seed, speed, sigma):
    path, quarter = line((40, 30), (0.6, speed), 16), np.array([0.15, speed / 4])
    clip, odd = (film(seed, (path + k * quarter)[:, None], 80, (96, 528), sigma) for k in (-1, 1))
    clip[:, 1::2] = odd[:, 1::2]
    mine = on_path(dt.detect(clip), path, within=4 + speed / 3)
    assert np.bincount(mine["track"]).max() >= 15 and len(mine) <= 19  # the first frame is a still


@pytest.mark.parametrize("motors", [(), (-0.45, 0.45), (-0.5, -0.25, 0.25, 0.5)], ids=len)
@pytest.mark.parametrize("widths", [(3, 60), (60, 3)], ids=["grows", "shrinks"])
def test_a_craft_that_comes_near_or_leaves(seed, motors, widths):
    path, widths = line((64, 90), (0.1, 0.8), 80), np.geomspace(*widths, 80)
    rows, cols = np.indices(SHAPE)
    clip = film(seed, [[]] * 80)
    for frame, (row, col), width in zip(clip, path, widths, strict=True):
        parts = [(0, 90, width / 8), *((x * width, 90 * min(1, width / 20), width / 24) for x in motors)]
        for offset, peak, sigma in parts:
            frame += peak * np.exp(
                -((rows - row) ** 2 + (cols - col - offset) ** 2) / (2 * max(sigma, 0.65) ** 2)
            )
    found = dt.detect(clip)
    found = found[found["frame"] >= 14]
    assert_one_id(found, path, range(14, 80), within=0.6 * widths[found["frame"]] + 3)


def test_two_targets_that_part_are_not_one_that_grows(seed):
    paths = [line((64, 40), (side * 0.15, 2), 70) for side in (-1, 1)]
    found = dt.detect(film(seed, np.stack(paths, 1)))
    for path in paths:
        assert_one_id(found, path, range(30, 70))


@pytest.mark.parametrize(("lit", "period"), [(1, 2), (3, 20), (1, 30), (10, 50)])
@pytest.mark.parametrize("speed", [0, 1.5])
def test_a_beacon(seed, lit, period, speed):
    path, frames = line((50, 20), (0.1 * speed, speed), 120), [i for i in range(120) if i % period < lit]
    assert_one_id(
        dt.detect(film(seed, [[at] if i in frames else [] for i, at in enumerate(path)])), path, frames
    )


@pytest.mark.parametrize("peaks", [(15, 15), (60, 25)], ids=str)
def test_a_crossing_at_10_degrees(seed, peaks):
    steps = [1.5 * np.array([side * np.sin(np.radians(5)), np.cos(np.radians(5))]) for side in (-1, 1)]
    paths = [line((64, 128) - 35 * step, step, 70) for step in steps]
    found = dt.detect(film(seed, np.stack(paths, 1), peaks))
    for path in paths:
        assert_one_id(found, path, [*range(8), *range(62, 70)], within=2)


@pytest.mark.parametrize("link_noise", [0, 0.3], ids=["exact", "noisy"])
def test_a_frozen_picture(seed, link_noise):
    path = line((48, 20), (0.2, 2.5), 90)
    clip = film(seed, path[:, None])
    clip[30:55] = clip[29] + link_noise * noise((25, *SHAPE), seed)
    assert_one_id(dt.detect(clip, times=np.arange(90) / 30), path, [*range(30), *range(55, 90)])


def test_frames_that_are_repeated_to_fill_up_the_rate(seed):
    path, shown = line((48, 20), (1, 9), 25), np.arange(30) * 5 // 6
    found = dt.detect(film(seed, path[:, None])[shown], times=np.arange(30) / 30)
    assert_one_id(found, path[shown])


STAMPS = {
    "late first": lambda i, rng: np.maximum(i, 0.96),
    "bursts of 4": lambda i, rng: i // 4 * 4 + 0.01 * (i % 4),
    "bursts of 10 with one stamp": lambda i, rng: i // 10 * 10,
    "jitter": lambda i, rng: np.maximum.accumulate(i + rng.exponential(0.7, len(i))),
    "a stall": lambda i, rng: np.where((i >= 20) & (i < 32), 32 - 0.01 * (32 - i), i),
}


@pytest.mark.parametrize("speed", [2, 12])
@pytest.mark.parametrize("kind", STAMPS)
def test_stamps_that_only_say_when_frames_arrived(seed, kind, speed):
    path = line((48, 20), (0.2, speed), 60)
    times, detector = STAMPS[kind](np.arange(60), np.random.default_rng(seed)) / 30, dt.Detector()
    clip = film(seed, path[:, None], shape=(96, 752))
    assert_one_id(np.concatenate([detector.push(x, time=t) for x, t in zip(clip, times, strict=True)]), path)
    assert max(detector.tracks, key=lambda track: track["count"])["col_velocity"] == pytest.approx(
        30 * speed, rel=0.2
    )


def test_true_stamps_of_visits_with_long_gaps(seed):
    times = np.concatenate([np.arange(6) + 25 * visit for visit in range(4)])
    path = 20 + np.outer(times, (0.8, 2.5))
    assert_one_id(dt.detect(film(seed, path[:, None]), times=times), path)


@pytest.mark.parametrize("sigma", [0.65, 1.3])
def test_a_target_that_the_camera_follows(seed, sigma):
    ground = 12 * correlated((128, 400), 0.95, seed)
    clip = np.stack(
        [plant(ground[:, 2 * i :][:, :256] + noise(SHAPE, i), [(64, 80)], 150, sigma) for i in range(60)]
    )
    found = dt.detect(clip)
    path = line((64, 80), (0, 0), 60)
    assert_one_id(found, path)
    assert (on_path(found, path)["flags"][6:] & dt.Flag.STATIONARY).all()
    assert dt.track_table(on_path(found, path))["col_velocity"] == pytest.approx([2], abs=0.05)
