"""A detector that is stored in mid-stream carries on as if it had not been."""

import copy
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

import dimtarget as dt
from dimtarget.fields import Scene
from planting import noise, plant

SHAPE = (80, 96)
FIXTURE = Path(__file__).parent / "fixtures" / "detector-v1.dtm"
MASK = np.indices(SHAPE).sum(axis=0) < 20


def eventful_clip(count=40):
    """With a pan, defects, a repeat, a blank, a broken frame and holes."""
    clip = Scene(SHAPE, targets=3, pan=(0.3, 0.9), jitter=0.2, hot_pixels=4).clip(count).images.astype(float)
    clip[14], clip[19], clip[24], clip[28, 30:40, 30:40] = clip[13], 0, clip[24, ::-1], np.nan
    return clip


def outcome(detector, frame, time):
    rows = detector.push(frame, time=time)
    tables = rows, detector.tracks, detector.alarms, detector.ended
    return [table.tobytes() for table in tables], detector.summary


def assert_carries_on(detector, clip, restore, every=1):
    times = np.cumsum(np.random.default_rng(0).choice([1, 1, 1, 2], len(clip))) / 30
    twin, rows = restore(detector), 0
    for i, (frame, time) in enumerate(zip(clip, times, strict=True)):
        wanted = outcome(detector, frame, time)
        assert outcome(twin, frame, time) == wanted, i
        rows += len(wanted[0][0])
        twin = restore(twin) if i % every == 0 else twin
    assert rows > 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alarms_per_hour": 60, "polarity": "both", "false_per_frame": 0.5},
        {"moving_only": True, "mask": MASK, "variance": 1 + MASK},
        {"size": [2, 6], "camera": "fixed", "threshold": "clutter"},
        {"template": plant(np.zeros((7, 7)), [(3, 3)], 1)},
        {"predictor": "smooth"},
    ],
    ids=" ".join,
)
def test_at_every_frame(options):
    assert_carries_on(
        dt.Detector(**options), eventful_clip(), lambda detector: pickle.loads(pickle.dumps(detector))
    )


@pytest.mark.parametrize(
    "stages",
    [
        lambda: {"predictor": dt.predictors.TileLeastSquares(), "adapt_weights": True},
        lambda: {"predictor": dt.predictors.PerSegment(), "threshold": dt.thresholds.Windowed()},
        lambda: {"predictor": dt.predictors.PseudoGradient(), "threshold": dt.thresholds.TwoLoop()},
        lambda: {"predictor": dt.predictors.DoublyStochastic(), "threshold": dt.thresholds.OneLoop()},
        lambda: {"threshold": dt.thresholds.Gaussian(), "polarity": "both"},
    ],
)
def test_stages_keep_what_they_have_learnt(stages):
    assert_carries_on(dt.Detector(pfa=1e-4, **stages()), eventful_clip()[:10], copy.deepcopy, every=3)


def test_bands_and_volumes():
    clip = eventful_clip()[:12]
    colour = clip[..., None] * (1, 0.8, 0.5) + noise((*clip.shape, 3))
    assert_carries_on(dt.Detector(channel_axis=-1), colour, copy.copy)
    assert_carries_on(dt.Detector(channel_axis=-1, spectrum=[1, 0.8, 0.5]), colour, copy.copy)
    volumes = [plant(noise((9, 40, 40), i), [(4, 20, 10 + i)], 30) for i in range(6)]
    assert_carries_on(dt.Detector(spatial_dims=3), volumes, copy.copy)


def test_live_classes_are_kept():
    detector = dt.Detector(classifier=FIXTURE.with_name("tracks-v1.dtm"), alarms_per_hour=10)
    assert_carries_on(detector, [stored_frame(i) for i in range(18)], copy.copy, every=5)
    (track,) = detector.tracks[detector.tracks["count"] == 18]
    assert track["class"] in dt.load(FIXTURE.with_name("tracks-v1.dtm")).classes and track["probability"] > 0


def test_a_file_holds_the_options_too(tmp_path):
    def through_a_file(detector):
        detector.save(tmp_path / "camera.dtm")
        return dt.Detector.load(tmp_path / "camera.dtm")

    calibration = dt.calibrate([noise(seed=seed) for seed in range(4)])
    detector = dt.Detector(pfa=1e-4, mask=MASK, threshold=calibration, verifier="infrared", alarms_per_hour=5)
    assert_carries_on(detector, eventful_clip(), through_a_file, every=7)
    assert isinstance(dt.load(tmp_path / "camera.dtm"), dt.Detector)


def test_objects_among_the_options_are_asked_for_again(tmp_path):
    detector, path = dt.Detector(threshold=dt.thresholds.Windowed()), tmp_path / "camera.dtm"
    detector.push(noise(SHAPE))
    detector.save(path)
    with pytest.raises(
        ValueError, match=r"camera\.dtm: .*saved with a threshold object, so give one like it"
    ):
        dt.Detector.load(path)
    with pytest.raises(ValueError, match="'Windowed', not 'Gaussian'"):
        dt.Detector.load(path, threshold=dt.thresholds.Gaussian())
    assert dt.Detector.load(path, threshold=dt.thresholds.Windowed()).to_bytes() == detector.to_bytes()


def test_damage_and_newer_versions_are_named(tmp_path):
    detector, path = dt.Detector(), tmp_path / "camera.dtm"
    detector.push(noise(SHAPE))
    content = detector.to_bytes()
    newer = content[:32] + struct.pack("<I", 2) + content[36:-4]
    for damaged, cause in [
        (content[:-100], "truncated"),
        (content[:5000] + b"\xff" * 4 + content[5004:], "checksum"),
        (newer + struct.pack("<I", zlib.crc32(newer)), "version 2 .* upgrade dimtarget"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=cause):
            dt.Detector.load(path)


def stored_frame(i):
    return plant(noise((32, 48), i), [(16, 4 + 2 * i)], 30)


def test_version_1_carries_on():
    """The fixture had seen frames 0 to 9, with alarms_per_hour=10."""
    detector = dt.Detector.load(FIXTURE)
    (row,) = detector.push(stored_frame(10), time=10 / 25)
    assert row[["frame", "track"]].item() == (10, 0) and row["flags"] == dt.Flag.CONFIRMED
    assert detector.tracks[["count", "col_velocity"]].item() == pytest.approx((11, 50), rel=0.03)
    assert len(detector.alarms) == 0


def test_damage_behind_a_good_checksum_is_refused_or_harmless(tmp_path):
    detector, path, rng = dt.Detector(), tmp_path / "camera.dtm", np.random.default_rng(0)
    for i in range(8):
        detector.push(stored_frame(i), time=i)
    sound, refused = np.frombuffer(detector.to_bytes()[:-4], np.uint8), 0
    for _ in range(400):
        content = sound.copy()
        near_an_end = rng.integers(32, 2000) * rng.choice([1, -1])  # the images lie between
        content[rng.choice([near_an_end, rng.integers(32, len(content))])] = rng.choice(
            [0, 1, 0x7E, 0xFF, 0x47]
        )
        path.write_bytes(content.tobytes() + struct.pack("<I", zlib.crc32(content)))
        try:
            restored = dt.Detector.load(path)
            assert all(len(restored.push(stored_frame(i), time=i)) < 100 for i in (8, 9))
        except ValueError:
            refused += 1
    assert refused > 10
