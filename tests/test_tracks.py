"""Identities and velocities."""

import numpy as np
import pytest

import dimtarget as dt
from planting import grid, nearest, noise, plant

SHAPE = (128, 160)


def clip_of(paths, shape=SHAPE, amplitude=20):
    """`paths` is (frame, target, axis)."""
    return np.stack([plant(noise(shape, i), at, amplitude) for i, at in enumerate(paths)])


def ids(found, paths, frame):
    return nearest(found[found["frame"] == frame], paths[frame])["track"].tolist()


@pytest.mark.parametrize("angle", [30, 90, 180])
def test_crossing_targets_keep_their_ids(angle):
    steps = 1.5 * np.array([[0, 1], [np.sin(np.radians(angle)), np.cos(np.radians(angle))]])
    paths = np.array([(64, 80) + (i - 20) * steps for i in range(40)])
    found = dt.detect(clip_of(paths))
    assert ids(found, paths, 39) == ids(found, paths, 0) and len(set(ids(found, paths, 0))) == 2


def test_a_track_coasts_through_a_gap_and_empty_frames_count():
    paths = [[] if 10 <= i < 18 else [(20 + 2.0 * i, 10 + 4.0 * i)] for i in range(25)]
    detector, rows = dt.Detector(pfa=1e-8), []
    for i, frame in enumerate(clip_of(paths)):
        rows.append(detector.push(frame))
        if i == 15:
            (coasting,) = detector.tracks
            assert (coasting["row"], coasting["col"], coasting["last_frame"]) == pytest.approx(
                (50, 70, 9), abs=0.5
            )
    found = np.concatenate(rows)
    assert found["frame"].tolist() == [*range(10), *range(18, 25)]
    (track,) = dt.track_table(found)
    assert track[["first_frame", "last_frame", "count"]].tolist() == (0, 24, 17)
    assert track[["row_velocity", "col_velocity"]].tolist() == pytest.approx((2, 4), abs=0.02)


def test_times_keep_velocities_right_across_dropped_frames():
    times = np.array([0, 1, 2, 3, 4, 9, 10, 11, 17, 18]) / 25
    clip = clip_of([[(60, 10 + 150 * time)] for time in times])
    detector = dt.Detector(pfa=1e-8)
    found = np.concatenate([detector.push(frame, time=time) for frame, time in zip(clip, times, strict=True)])
    np.testing.assert_array_equal(dt.detect(clip, times=times, pfa=1e-8), found)
    for tracks in detector.tracks, dt.track_table(found, times=times):
        assert tracks["count"].tolist() == [10]
        assert tracks["col_velocity"] == pytest.approx(150, rel=0.03)
    with pytest.raises(ValueError, match="must not go back"):
        detector.push(clip[0], time=0)


@pytest.mark.parametrize(("speed", "wander"), [(1, 0), (0, 0.8)], ids=["steady", "brownian"])
def test_1000_targets(speed, wander):
    rng, shape = np.random.default_rng(0), (960, 960)
    starts = grid(shape, 30)
    paths = starts + np.cumsum(
        speed * rng.uniform(-1, 1, starts.shape) + wander * rng.standard_normal((12, *starts.shape)), axis=0
    )
    found = dt.detect(clip_of(paths, shape))
    assert len(starts) > 1000
    assert np.mean(np.equal(ids(found, paths, 0), ids(found, paths, 11))) > 0.99
