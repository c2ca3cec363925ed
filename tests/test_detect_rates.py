"""`pfa` and `score` mean what they say."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import dimtarget as dt
from planting import assert_exactly, correlated, grid, hits, noise, plant, positions

SHAPE = (400, 400)


def rate_ratio(frames, pfa, **options):
    results = [dt.detect(frame, pfa=pfa, return_summary=True, **options) for frame in frames]
    return sum(len(found) for found, _ in results) / sum(summary.expected_false for _, summary in results)


def field(rho, seed):
    return correlated(SHAPE, rho, seed) + 0.1 * noise(SHAPE, 1000 + seed)


@pytest.mark.parametrize("rho", [0, 0.9])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"size": 1},
        {"size": 3},
        {"size": 6},
        {"size": 15},
        {"size": [2, 8]},
        {"polarity": "both"},
        {"template": np.eye(5)},
    ],
    ids=str,
)
def test_the_rate_holds_in_gaussian_noise(rho, options):
    assert 0.5 < rate_ratio((field(rho, seed) for seed in range(12)), 5e-5, **options) < 2


@pytest.mark.parametrize("rho", [0, 0.9])
def test_the_rate_holds_along_borders_and_masks(rho):
    ignored = np.zeros(SHAPE, bool)
    ignored[np.arange(400) % 12 < 4] = True
    assert 0.5 < rate_ratio((field(rho, seed) for seed in range(12)), 1e-4, mask=ignored) < 2
    strips = (field(rho, seed)[row : row + 8] for seed in range(8) for row in range(0, 400, 8))
    assert 0.5 < rate_ratio(strips, 1e-4) < 2


@pytest.mark.parametrize("mean", [0.001, 0.02, 0.3, 2, 30])
def test_photon_counts_give_their_sources_and_no_flood(mean):
    rng = np.random.default_rng(0)
    spots = grid(SHAPE, 100)
    light = plant(np.full(SHAPE, mean), spots, 14 + 8 * np.sqrt(mean))
    assert_exactly(dt.detect(rng.poisson(light)), spots, within=1.5, extra=1)
    assert rate_ratio((rng.poisson(mean, SHAPE) for _ in range(10)), 1e-5) < 2


@pytest.mark.parametrize("sigma", [0.3, 0.8, 2, 4])
@pytest.mark.parametrize("count", [1, 16])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8])
def test_noise_free_frames(sigma, count, dtype):
    spots = grid(SHAPE, 100)[:count]
    assert_exactly(dt.detect(plant(np.zeros(SHAPE), spots, 200, sigma).astype(dtype)), spots)


@pytest.mark.parametrize("sigma", [0.8, 2])
@pytest.mark.parametrize("level", [30, 8000])
def test_zero_margins_and_dead_columns(level, sigma):
    spots = [(100.2, 150.5), (250, 260.3), (330.4, 110)]
    image = np.round(plant(level + 3 * noise(SHAPE), spots, 45, sigma))
    rows, cols = np.indices(SHAPE)
    for dead in (rows < 40) | (cols >= 370), rows + 2 * cols < 200, np.isin(cols, [50, 200, 201]):
        assert_exactly(dt.detect(np.where(dead, 0, image)), spots, extra=1)


@pytest.mark.parametrize("rho", [0, 0.9])
def test_within_1_5_db_of_the_optimal_detector(rho):
    line = (1 - rho**2) / np.abs(1 - rho * np.exp(2j * np.pi * np.fft.fftfreq(400))) ** 2
    signal = np.abs(np.fft.fft2(plant(np.zeros(SHAPE), [(200, 200)], 1))) ** 2
    deflection = np.sqrt(np.mean(signal / (np.outer(line, line) + 0.01)))
    amplitude = (stats.norm.isf(1e-5) + stats.norm.isf(0.1)) / deflection * 10 ** (1.5 / 20)
    spots = grid(SHAPE, 50)
    found = [
        hits(dt.detect(plant(field(rho, seed), spots, amplitude), pfa=1e-5), spots, 2) for seed in range(6)
    ]
    assert np.mean(found) > 0.9


def test_a_crowd_of_all_brightnesses():
    spots = grid((480, 480), 24)
    found = dt.detect(plant(noise((480, 480)), spots, 8 * 100 ** np.random.default_rng(1).random(len(spots))))
    assert_exactly(found, spots, extra=4)


@pytest.mark.parametrize("power", [1, 3])
def test_a_stricter_rate_gives_the_first_rows(power):
    image = plant(
        noise(SHAPE) + correlated(SHAPE, 0.9, 1) ** power, grid(SHAPE, 40), np.geomspace(3, 60, 100)
    )
    loose = dt.detect(image, pfa=1e-3)
    for pfa in (1e-4, 1e-6, 1e-8):
        strict = dt.detect(image, pfa=pfa)
        assert 0 < len(strict) < len(loose)
        np.testing.assert_array_equal(strict, loose[loose["score"] >= -np.log10(pfa)])


def test_the_summary():
    ignored = np.zeros(SHAPE, bool)
    ignored[:100] = True
    _, summary = dt.detect(noise(SHAPE), mask=ignored, pfa=1e-5, return_summary=True)
    assert (summary.valid_pixels, summary.background, summary.crowded) == (120_000, "gaussian", False)
    assert summary.expected_false == pytest.approx(1.2)
    assert stats.norm.isf(1e-5) < summary.threshold < stats.norm.isf(1e-6)
    assert dt.detect(correlated(SHAPE, 0.9) ** 3, return_summary=True)[1].background == "clutter"


@pytest.mark.parametrize("options", [{}, {"predictor": "smooth"}])
def test_targets_that_are_the_texture(options):
    rng = np.random.default_rng(0)
    spots = grid(SHAPE, 16) + rng.uniform(-3, 3, (25 * 25, 2))
    image = plant(noise(SHAPE), spots, rng.uniform(10, 60, len(spots)), 1.8)
    found, summary = dt.detect(image, return_summary=True, **options)
    assert hits(found, spots).mean() > 0.95 and len(found) < 1.02 * len(spots) and summary.crowded


def test_the_named_backgrounds_skip_the_tests():
    faint = plant(noise(SHAPE), grid(SHAPE, 50), 5)
    counts = {name: len(dt.detect(faint, threshold=name)) for name in ("auto", "gaussian", "clutter")}
    assert counts["clutter"] < counts["auto"] == pytest.approx(counts["gaussian"], abs=3)
    for name in ("gaussian", "clutter"):
        for image in faint, correlated(SHAPE, 0.9) ** 3:
            assert dt.detect(image, threshold=name, return_summary=True)[1].background == name


def test_the_score_map_holds_each_row():
    image = plant(noise(), [(40.2, 50.7), (100, 160)], [6, 30])
    scores, found = dt.score_map(image), dt.detect(image, pfa=1e-4)
    assert scores.shape == image.shape and scores.min() == 0
    np.testing.assert_allclose(
        scores[tuple(np.round(positions(found)).astype(int).T)], found["score"], rtol=1e-6
    )
    assert np.unravel_index(scores.argmax(), scores.shape) == (100, 160)


@pytest.fixture(scope="module")
def rough():
    frames = [correlated(SHAPE, 0.6, seed) ** 3 for seed in range(24)]
    return frames[12:], dt.calibrate(frames[:12], polarity="both")


@pytest.mark.parametrize("pfa", [1e-3, 1e-4, 1e-5])
def test_calibration_holds_on_other_frames(rough, pfa):
    frames, calibration = rough
    restored = pickle.loads(pickle.dumps(calibration))
    assert 0.6 < rate_ratio(frames, pfa, polarity="both", threshold=restored) < 1.6


def test_a_calibration_is_saved_and_an_old_file_opens(rough, tmp_path):
    frames, calibration = rough
    calibration.save(tmp_path / "curve.dtm")
    options = {"pfa": 1e-4, "polarity": "both"}
    loaded = dt.detect(frames[0], threshold=dt.load(tmp_path / "curve.dtm"), **options)
    np.testing.assert_array_equal(loaded, dt.detect(frames[0], threshold=calibration, **options))
    old = dt.load(Path(__file__).parent / "fixtures" / "calibration-v1.dtm")
    assert "polarity both" in repr(old)
    with pytest.raises(ValueError, match=r"another release.*`dimtarget detect --calibrate PATH`"):
        dt.detect(frames[0], threshold=old, **options)


def test_calibration_is_needed_there(rough):
    assert not 0.6 < rate_ratio(rough[0], 1e-5, polarity="both") < 1.6


def test_calibration_refuses_what_it_cannot_do(rough):
    with pytest.raises(ValueError, match="fitted with polarity both, but is used with polarity bright"):
        dt.detect(noise(), threshold=rough[1])
    with pytest.raises(ValueError, match="too few false peaks"):
        dt.calibrate([np.zeros(SHAPE), noise((20, 20))])
