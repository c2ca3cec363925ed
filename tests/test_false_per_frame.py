"""`false_per_frame=`: one budget for each frame, whatever its size and however much of it is valid."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dimtarget as dt
from planting import assert_exactly, noise, plant

SHAPE = (160, 200)
LEFT = np.indices(SHAPE)[1] < 150


@pytest.mark.parametrize(
    ("shape", "options"),
    [((100, 120), {}), ((400, 300), {}), (SHAPE, {"mask": LEFT}), (SHAPE, {"polarity": "both"})],
)
def test_the_mean_count_in_noise_is_that_asked_for(shape, options):
    counts = [len(dt.detect(noise(shape, seed), false_per_frame=3, **options)) for seed in range(50)]
    assert np.mean(counts) == pytest.approx(3, rel=0.35)


@pytest.mark.parametrize(
    ("image", "options", "valid"),
    [
        (noise(SHAPE), {}, 160 * 200),
        (noise(SHAPE), {"mask": LEFT}, 160 * 50),
        (noise(SHAPE), {"variance": 1.0 * LEFT}, 160 * 150),
        (np.where(LEFT, np.nan, noise(SHAPE)), {}, 160 * 50),
        ((100 + 9 * noise(SHAPE)).astype("u1"), {}, 160 * 200),
        (noise((*SHAPE, 3)), {"channel_axis": -1, "mask": LEFT}, 160 * 50),
        (noise((10, 60, 70)), {"spatial_dims": 3}, 10 * 60 * 70),
        (noise((30_000,)), {}, 30_000),
    ],
)
def test_it_is_the_pfa_that_spreads_it_over_the_valid_pixels(image, options, valid):
    found, summary = dt.detect(image, false_per_frame=20, return_summary=True, **options)
    assert (summary.valid_pixels, summary.expected_false) == (valid, pytest.approx(20))
    assert len(found) > 0
    assert_array_equal(found, dt.detect(image, pfa=20 / valid, **options))


def test_each_frame_of_a_stream_spreads_it_over_its_own_pixels():
    detector = dt.Detector(false_per_frame=0.5)
    for seed, (mask, valid) in enumerate([(LEFT, 8000), (None, 32_000), (~LEFT, 24_000)]):
        detector.push(noise(SHAPE, seed), mask=mask)
        assert (detector.summary.valid_pixels, detector.summary.expected_false) == (valid, pytest.approx(0.5))


def test_a_clip_with_a_blank_first_frame_keeps_its_budget(tmp_path):
    clip = noise((41, *SHAPE))
    clip[0] = np.nan
    np.save(tmp_path / "clip.npy", clip)
    found, summary = dt.detect(clip, false_per_frame=2, return_summary=True)
    assert summary.expected_false == pytest.approx(80)
    assert len(found) == pytest.approx(80, rel=0.5)
    assert_array_equal(dt.detect(tmp_path / "clip.npy", false_per_frame=2), found)


def test_the_tiles_of_a_mosaic_share_it(tmp_path):
    np.save(tmp_path / "mosaic.npy", noise((600, 500)))
    found, summary = dt.detect(tmp_path / "mosaic.npy", false_per_frame=60, tile=200, return_summary=True)
    assert (summary.valid_pixels, summary.expected_false) == (300_000, pytest.approx(60))
    assert len(found) == pytest.approx(60, rel=0.5)
    with pytest.raises(ValueError, match="false_per_frame must be below the 300000 pixels"):
        dt.detect(tmp_path / "mosaic.npy", false_per_frame=300_000, tile=200)


def test_score_maps_and_calibrations_do_not_depend_on_it():
    image = plant(noise(SHAPE), [(50, 70)])
    assert_array_equal(dt.score_map(image, false_per_frame=0.1), dt.score_map(image))
    clean = noise((12, *SHAPE), seed=1)
    calibration = dt.calibrate(clean, false_per_frame=0.01)
    assert calibration.to_bytes() == dt.calibrate(clean).to_bytes()
    assert_exactly(dt.detect(image, threshold=calibration, false_per_frame=0.01), [(50, 70)])


@pytest.mark.parametrize("call", [dt.detect, dt.score_map, dt.calibrate, lambda _, **x: dt.Detector(**x)])
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"false_per_frame": 1, "pfa": 1e-6}, ValueError, "give pfa or false_per_frame, not both"),
        ({"false_per_frame": 0}, ValueError, "false_per_frame must be above 0"),
        ({"false_per_frame": np.nan}, ValueError, "false_per_frame must be above 0"),
        ({"false_per_frame": np.inf}, ValueError, "false_per_frame must be above 0 and finite"),
        ({"false_per_frame": "few"}, TypeError, "false_per_frame cannot be 'few'"),
    ],
)
def test_a_bad_count_is_named(call, options, error, message):
    with pytest.raises(error, match=message):
        call(noise(SHAPE), **options)


def test_a_frame_with_too_few_pixels_is_refused_and_the_stream_goes_on():
    detector, nearly_all = dt.Detector(false_per_frame=5), np.ones(SHAPE, bool)
    nearly_all[0, :4] = False
    with pytest.raises(ValueError, match="below the 4 valid pixels"):
        detector.push(noise(SHAPE), mask=nearly_all)
    assert set(detector.push(plant(noise(SHAPE), [(50, 70)]))["frame"]) == {0}
