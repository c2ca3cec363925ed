"""Bands, volumes and signals."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import dimtarget as dt
from planting import WIDTH_PER_SIGMA, assert_exactly, correlated, grid, hits, nearest, noise, plant, positions

SHAPE = (120, 140)
SPOTS = [(30.2, 40.5), (85, 100.3)]
SIGNAL = plant(np.zeros(SHAPE), SPOTS, 1)[..., None]


def cube(bands, seed=0):
    """Rough clutter of two materials, and white noise."""
    spectra = np.stack([np.ones(bands), np.linspace(0.2, 1, bands)])[: 1 + (bands > 3)]
    shares = np.stack([30 * correlated(SHAPE, 0.6, 100 * seed + i + 1) for i in range(len(spectra))], -1)
    return shares @ spectra + noise((*SHAPE, bands), 100 * seed)


def colour(bands):
    return np.cos(np.linspace(0, 3 * np.pi, bands)) + 0.4


@pytest.mark.parametrize("bands", [3, 8, 60])
def test_an_odd_spectrum_stands_out_of_clutter(bands):
    image = cube(bands) + 20 * SIGNAL * colour(bands)
    assert not hits(dt.detect(image.mean(axis=-1)), SPOTS).any()
    found = dt.detect(image, channel_axis=-1)
    assert_exactly(found, SPOTS)
    np.testing.assert_array_equal(dt.detect(np.moveaxis(image, -1, 0).copy(), channel_axis=0), found)
    scores = dt.score_map(image, channel_axis=-1)
    assert scores.shape == SHAPE
    assert scores[SIGNAL[..., 0] > 0.5].min() > np.quantile(scores, 0.995)


def test_polarity_follows_the_band_mean_unless_bands_are_many():
    for bands, seen in (3, False), (60, True):
        image = cube(bands) * 0.1 - 30 * SIGNAL * (colour(bands) + 1)
        assert hits(dt.detect(image, channel_axis=-1), SPOTS).all() == seen
        found = dt.detect(image, channel_axis=-1, polarity="dark")
        assert_exactly(found, SPOTS)
        assert (found["amplitude"] < 0).all()


@pytest.mark.parametrize("bands", [3, 60])
def test_a_known_spectrum_finds_fainter_targets_and_measures_them(bands):
    spectrum, peak = colour(bands), 7 / np.linalg.norm(colour(bands) - colour(bands).mean())
    found = dt.detect(cube(bands) + peak * SIGNAL * spectrum, channel_axis=-1, spectrum=spectrum)
    assert_exactly(found, SPOTS)
    np.testing.assert_allclose(found["amplitude"], peak, rtol=0.35)
    with pytest.raises(ValueError, match=f"2 values, but the frame has {bands} bands"):
        dt.detect(cube(bands), channel_axis=-1, spectrum=[1, 2])


@pytest.mark.parametrize("options", [{}, {"spectrum": colour(8)}])
def test_the_rate_holds_with_bands(options):
    count = sum(len(dt.detect(cube(8, seed), channel_axis=-1, pfa=2e-4, **options)) for seed in range(25))
    assert 0.5 < count / (25 * 2e-4 * np.prod(SHAPE)) < 2


def test_identical_and_dead_bands():
    grey = np.round(plant(50 + 3 * noise(SHAPE), SPOTS, 40)).astype(np.uint8)
    found, wanted = dt.detect(np.dstack([grey] * 3), channel_axis=-1), dt.detect(grey)
    for column in ("row", "col", "score", "amplitude"):
        np.testing.assert_allclose(found[column], wanted[column], rtol=1e-3)
    image = cube(60) + 20 * SIGNAL * colour(60)
    image[..., 10:14] = 0
    image[5:9, 5:9, 20] = np.nan
    image[..., 30] = np.nan
    assert_exactly(dt.detect(image, channel_axis=-1), SPOTS)
    assert np.isfinite(dt.score_map(image, channel_axis=-1)).all()


def test_a_stream_of_bands():
    path = [(40 + 1.2 * i, 30 + 2.0 * i) for i in range(12)]
    clip = [
        cube(8) + noise((*SHAPE, 8), i + 1) + plant(np.zeros(SHAPE), [at], 25)[..., None] * colour(8)
        for i, at in enumerate(path)
    ]
    for options in {}, {"spectrum": colour(8)}:
        found = dt.detect(np.stack(clip), channel_axis=-1, **options)
        assert_exactly(found, path, extra=1)
        assert len(set(nearest(found, path)["track"])) == 1


@pytest.mark.parametrize(
    ("sigmas", "given"),
    [((0.8, 0.8, 0.8), False), ((2, 2, 2), False), ((2.5, 1, 1), True), ((1, 1, 2.5), True)],
)
def test_volumes(sigmas, given):
    spots = [(10.3, 20.2, 30.6), (36.6, 20.0, 31.0), (19.0, 50.5, 12.2)]
    volume = plant(noise((48, 64, 72)) + 2 * correlated((48, 64, 72), 0.95, 1), spots, 25, sigmas)
    size = WIDTH_PER_SIGMA * np.array(sigmas) if given else None
    found = dt.detect(volume, spatial_dims=3, size=size)
    assert_exactly(found, spots, within=0.3, extra=1)
    np.testing.assert_allclose(nearest(found, spots)["amplitude"], 25, rtol=0.15)
    assert nearest(found, spots)["flux"].mean() == pytest.approx(
        25 * (2 * np.pi) ** 1.5 * np.prod(sigmas), rel=0.15
    )
    assert dt.score_map(volume, spatial_dims=3)[10, 20, 31] > 6


def test_a_volume_sums_evidence_across_planes_at_the_asked_rate():
    spots = grid((48, 96, 96), 24)
    volume = plant(noise((48, 96, 96)), spots, 3.6, (3, 0.8, 0.8))
    size = WIDTH_PER_SIGMA * np.array([3, 0.8, 0.8])
    assert hits(dt.detect(volume, spatial_dims=3, size=size), spots, 3).mean() > 0.9
    for options in {}, {"size": size}:
        count = len(dt.detect(noise((60, 128, 128), 1), spatial_dims=3, pfa=1e-4, **options))
        assert 0.5 < count / (1e-4 * 60 * 128 * 128) < 2


def test_a_sequence_of_volumes_is_tracked():
    paths = [[(5 + 1.1 * i, 20 + i, 30) for i in range(8)], [(25, 22 + i, 30) for i in range(8)]]
    clip = np.stack([plant(noise((30, 48, 56), i), at) for i, at in enumerate(zip(*paths, strict=True))])
    tracks = dt.track_table(dt.detect(clip, spatial_dims=3, pfa=1e-8))
    assert tracks["count"].tolist() == [8, 8]
    np.testing.assert_allclose(sorted(tracks["plane_velocity"]), [0, 1.1], atol=0.05)


def test_signals():
    signal = plant(noise((5000,)) + 3 * correlated((5000,), 0.99, 1), [(700.4,), (3000.0,)], 20, 1)
    assert_exactly(dt.detect(signal), [(0, 700.4), (0, 3000)], within=0.3)
    assert dt.score_map(signal).shape == signal.shape
    assert_exactly(dt.detect(plant(noise((5000,)), [(2000,)], 4, 6), size=14), [(0, 2000)], within=3)
    count = len(dt.detect(noise((400_000,)), pfa=1e-4))
    assert stats.poisson.ppf(0.01, 20) < count < stats.poisson.ppf(0.99, 80)
    sweeps = np.stack([plant(noise((500,), i), [(100 + 2 * i,)]) for i in range(6)])
    assert positions(dt.detect(sweeps, spatial_dims=1))[:, 1].round().tolist() == list(range(100, 112, 2))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory in kilobytes")
def test_a_long_signal_takes_little_memory_and_has_no_seams():
    spots = [(2.0**16 * i + offset,) for i, offset in enumerate([-0.8, -0.2, 0, 4096, 30000], 1)]
    signal = plant(noise((400_000,)), spots, 30, 1.5)
    signal[1000:1100] = np.nan
    found, summary = dt.detect(signal, pfa=1e-8, return_summary=True)
    assert_exactly(found, [(0, col) for (col,) in spots], within=0.3)
    assert summary.valid_pixels == 399_900

    script = """
import resource, numpy as np, dimtarget as dt
signal = np.random.default_rng(0).standard_normal(8_000_000, np.float32)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
dt.detect(signal)
print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / signal.size)
"""
    assert float(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) < 9
