"""Video: what the frames before add, and what must not go wrong."""

import mmap
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dimtarget as dt
from dimtarget.fields import Scene, Target
from planting import assert_exactly, correlated, distances, grid, hits, nearest, noise, plant, positions

SHAPE = (160, 192)
WORLD = 8 * correlated((512, 512), 0.9, 7)


def view(corner, seed):
    row, col = corner
    return WORLD[row : row + SHAPE[0], col : col + SHAPE[1]] + noise(SHAPE, seed)


def run(frames, **options):
    detector = dt.Detector(**options)
    return [detector.push(frame) for frame in frames]


def false_ratio(frames, **options):
    found, summary = dt.detect(np.stack(list(frames)), pfa=1e-5, return_summary=True, **options)
    return len(found) / summary.expected_false


def test_a_stack_gives_the_rows_of_a_stream_on_any_threads():
    clip = Scene(SHAPE, targets=4, pan=(0.3, 1.1), jitter=0.4, rotation=0.05).clip(15).images
    found = dt.detect(clip, pfa=1e-4, threads=1)
    assert len(set(found["frame"])) == 15
    for threads in (2, 8):
        assert np.concatenate(run(clip, pfa=1e-4, threads=threads)).tobytes() == found.tobytes()
    first, still = found[found["frame"] == 0], dt.detect(clip[0], pfa=1e-4)
    assert first[["row", "col", "score"]].tolist() == still[["row", "col", "score"]].tolist()


@pytest.mark.usefixtures("each_simd")
def test_a_point_6_db_below_the_single_frame_limit():
    starts, peak = grid(SHAPE, 48), 4.3
    single = np.mean([hits(dt.detect(plant(noise(SHAPE, i), starts, peak)), starts, 2) for i in range(30)])
    assert 0.8 < single < 0.92
    steps = np.column_stack([np.cos(np.arange(len(starts))), np.sin(np.arange(len(starts)))])
    paths = [starts + (i - 25) * steps for i in range(45)]
    rows = run(plant(noise(SHAPE, i), at, peak / 2) for i, at in enumerate(paths))
    assert np.mean([hits(found, at, 2.5) for found, at in zip(rows[20:], paths[20:], strict=True)]) > 0.9


@pytest.mark.parametrize("step", [None, 1], ids=["noise", "panning"])
def test_the_rate_holds(step):
    assert (
        0.5 < false_ratio(view((step * i, step * i), i) if step else noise(SHAPE, i) for i in range(200)) < 2
    )


@pytest.mark.parametrize(
    "camera", [{"pan": (0, 0)}, {"jitter": 0.5, "rotation": 0.1, "zoom": 1e-3}, {"stripes": 2}], ids=str
)
def test_the_rate_of_movers_holds_over_a_landscape(camera):
    scene = Scene(SHAPE, targets=0, **{"pan": (0.2, 1.3)} | camera)
    assert 0.5 < false_ratio((frame.image for frame in scene.frames(200)), moving_only=True) < 2


def test_fast_slow_and_hovering_targets():
    targets = [
        Target(position=(20, 20 + 30 * i), velocity=(speed, 0), amplitude=150)
        for i, speed in enumerate([0, 0.1, 1, 6], 1)
    ]
    clip = Scene(SHAPE, targets=targets, pan=(0, 0.5), foreground=0.1, stripes=1).clip(20)
    found = dt.detect(clip.images)
    for frame in range(20):
        truth = clip.truth[clip.truth["frame"] == frame]
        assert hits(found[found["frame"] == frame], positions(truth), 0.7).all()
    assert (dt.track_table(found)["count"] == 20).sum() == 4


def test_jumps_of_a_quarter_frame_keep_the_scene():
    corners = [(100, 100)] * 6 + [(140, 148), (101, 190), (120, 143), (159, 100)]
    spots = [np.array([175 + i, 215 + 2 * i]) - corner for i, corner in enumerate(corners)]
    frames = [
        plant(view(corner, i), [at], 11) for i, (corner, at) in enumerate(zip(corners, spots, strict=True))
    ]
    assert sum(hits(dt.detect(frame), [at])[0] for frame, at in zip(frames, spots, strict=True)) <= 5
    found = np.concatenate(run(frames)[4:])
    assert_exactly(found, spots[4:])
    assert len(set(found["track"])) == 1


@pytest.mark.parametrize(
    "upset",
    [
        lambda i, x: x if i < 15 else view((300, 300 - i), i),
        lambda i, x: x if i < 15 else 1.7 * x + 40,
        lambda i, x: x * (1 + 0.03 * (i % 3)) + i % 5,
        lambda i, x: view((15, 15), 15) if 15 <= i < 21 else x,
        lambda i, x: noise(SHAPE, i) if 15 <= i < 21 else x,
        lambda i, x: np.zeros(SHAPE) if i in (15, 16) else np.full(SHAPE, np.nan) if i == 17 else x,
    ],
    ids=["cut", "gain", "flicker", "repeat", "sky", "blank"],
)
def test_it_recovers_without_a_burst(upset):
    path = [(30 + 1.5 * i, 170 - 3.0 * i) for i in range(40)]
    frames = [upset(i, view((i, i), i)) for i in range(40)]
    rows = run(
        plant(x, [at], 10) if i >= 28 else x for i, (x, at) in enumerate(zip(frames, path, strict=True))
    )
    assert sum(map(len, rows[:28])) <= 3
    assert_exactly(np.concatenate(rows[33:]), path[33:], extra=3)


def test_defects_are_learned_when_the_camera_moves():
    scene = Scene(SHAPE, targets=0, pan=(0.2, 1.3), hot_pixels=12, dead_pixels=6)
    rows = run(frame.image for frame in scene.frames(40))
    assert hits(rows[0], np.argwhere(scene.defects() > 0)).sum() >= 6
    assert sum(map(len, rows[5:])) <= 4


def test_a_cluster_of_defects_is_flagged_and_kept():
    rows = run(plant(view((i, i), i), [(80.5, 90.5)], 150) for i in range(25))
    assert all(nearest(found, [(80.5, 90.5)])["flags"] == dt.Flag.STATIONARY for found in rows[5:])


def test_spikes_stay_if_they_are_the_targets():
    frames = [plant(view((i, i), i), [(80, 90)], 150, 0.2) for i in range(25)]
    assert [hits(run(frames, size=size)[-1], [(80, 90)])[0] for size in (None, 1)] == [False, True]


def test_with_a_still_camera_a_defect_is_flagged_and_kept():
    path = [(100, 20 + 2.0 * i) for i in range(10)]
    last = run(plant(plant(noise(SHAPE, i), [(40, 40)], 30, 0.2), [at]) for i, at in enumerate(path))[-1]
    assert nearest(last, [(40, 40), path[-1]])["flags"].tolist() == [dt.Flag.STATIONARY | dt.Flag.SPIKE, 0]


@pytest.mark.parametrize("drift", [0, 0.37])
@pytest.mark.parametrize("count", [15, 150])
def test_moving_only_drops_the_stars(drift, count):
    rng = np.random.default_rng(0)
    stars, peaks = rng.uniform(0, SHAPE, (count, 2)), 8 * 100 ** rng.random(count)
    path = [(20 + 4.0 * i, 15 + 5.0 * i) for i in range(30)]
    frames = (
        plant(plant(noise(SHAPE, i), stars + drift * i, peaks, 1.1), [at], 15, 1.1)
        for i, at in enumerate(path)
    )
    found = np.concatenate(run(frames, moving_only=True))
    assert hits(found, path[1:]).mean() > 0.8
    assert (distances(found, path).min(axis=0) > 2.5).sum() <= 4


def test_stars_that_brighten_are_not_movers():
    rng = np.random.default_rng(0)
    stars, peaks, phases = grid(SHAPE, 40), rng.uniform(20, 80, 20), rng.uniform(0, 6, 20)
    clip = [plant(noise(SHAPE, i), stars, peaks * (1 + 0.2 * np.sin(phases + i / 6)), 1.3) for i in range(40)]
    assert len(dt.detect(np.stack(clip), moving_only=True)) <= 8


def test_a_bright_target_leaves_no_trail_of_either_sign():
    path = [(30 + 2.0 * i, 20 + 3.0 * i) for i in range(40)]
    found = dt.detect(
        np.stack([plant(view((0, 0), i), [at], 500) for i, at in enumerate(path)]), polarity="both"
    )
    assert_exactly(found, path, extra=4)


@pytest.mark.parametrize("mean", [0.01, 0.3, 3])
def test_photon_counts_in_a_stream(mean):
    rng, path = np.random.default_rng(0), [(30 + 2.0 * i, 20 + 3.0 * i) for i in range(40)]
    found = dt.detect(np.stack([rng.poisson(plant(np.full(SHAPE, mean), [at], 15)) for at in path]))
    assert_exactly(found, path, within=1.5, extra=4)
    assert len(set(nearest(found, path)["track"])) == 1


def test_a_noise_free_clip_with_a_fast_target():
    path = [(80, 10 + 17.0 * i) for i in range(10)]
    found = dt.detect(np.stack([plant(np.zeros(SHAPE), [at], 100) for at in path]), polarity="both")
    assert_exactly(found, path)
    assert set(found["track"]) == {0}


def test_another_shape_is_refused_and_does_no_harm():
    frames = [plant(view((i, i), i), [(50, 30 + 3 * i)], 12) for i in range(8)]
    detector, rows = dt.Detector(), []
    for frame in frames:
        rows.append(detector.push(frame))
        with pytest.raises(ValueError, match="192 x 160, but the stream's frames are 160 x 192"):
            detector.push(frame.T)
        with pytest.raises(ValueError, match="every frame or for none"):
            detector.push(frame, time=1)
    np.testing.assert_array_equal(np.concatenate(rows), np.concatenate(run(frames)))


def test_masks_hold_in_a_stream():
    ignored = np.zeros(SHAPE, bool)
    ignored[60:100, 80:120] = True
    path = [(80, 40 + 4.0 * i) for i in range(30)]
    clip = np.stack([np.where(ignored, 1e6, plant(view((i, i), i), [at], 40)) for i, at in enumerate(path)])
    found = dt.detect(clip, mask=ignored)
    assert_exactly(found, path[:10] + path[21:], extra=3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_after_10000_frames_is_that_after_1000():
    detector, resident = dt.Detector(pfa=1e-3, threads=1), {}
    for i in range(10_001):
        corner = i % 400
        detector.push(WORLD[:32, corner : corner + 40] + noise((32, 40), i))
        if i in (1000, 10_000):
            resident[i] = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    assert resident[10_000] - resident[1000] < 300_000


def test_it_pickles_with_its_options():
    detector = pickle.loads(pickle.dumps(dt.Detector(pfa=1e-4, polarity="dark")))
    assert repr(detector) == "Detector(pfa=0.0001, polarity='dark')"
    assert_exactly(detector.push(plant(noise((40, 40)), [(20, 20)], -20)), [(20, 20)], extra=1)
    assert detector.summary.expected_false == pytest.approx(0.16)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("spare_megabytes", [20, 60, 120])
def test_after_a_memory_error_streams_and_stills_go_on(spare_megabytes):
    script = f"""
import mmap, resource, numpy as np, pytest, dimtarget as dt
frame = np.random.default_rng(0).standard_normal((4000, 4000), np.float32)
small = frame[:200, :200].copy()
wanted, detector = dt.detect(small, pfa=1e-3, threads=1), dt.Detector(threads=1)
size = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
resource.setrlimit(resource.RLIMIT_AS, (size + {spare_megabytes} * 2**20, -1))
pytest.raises(MemoryError, detector.push, frame)
pytest.raises(MemoryError, dt.detect, frame[:2400, :3840], variance=frame[:2400, :3840], threads=1)
resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
frame[50:52, 60:62] += 20
assert detector.push(frame)[0][["frame", "row"]].item() == pytest.approx((0, 50.5), abs=0.2)
assert dt.detect(small, pfa=1e-3, threads=1).tobytes() == wanted.tobytes()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
