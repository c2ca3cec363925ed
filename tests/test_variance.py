"""`variance=`: the rate, the targets found and their flux, against planted truth in uneven noise."""

import pickle

import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import dimtarget as dt
from planting import assert_exactly, grid, hits, nearest, noise, plant, positions

SHAPE = (256, 320)
SIGMA = 1.2
PLACES = grid(SHAPE, 40)


def noisy_columns(shape=SHAPE, seed=0):
    """The deviation of a sensor with one column in seven eight times as noisy."""
    return np.broadcast_to(np.where(np.random.default_rng(seed).random(shape[-1]) < 1 / 7, 8.0, 1.0), shape)


def noisy_pixels(shape=SHAPE, seed=0):
    return np.where(np.random.default_rng(seed).random(shape) < 0.04, 20.0, 1.0)


def exposures(shape=SHAPE):
    """The deviation of the mean of 16 dithered exposures, of which the borders have fewer."""
    count = np.ones(shape)
    for top, left in np.random.default_rng(0).integers(0, 60, (15, 2)):
        count[..., top : top + shape[-2] - 60, left : left + shape[-1] - 60] += 1
    return 4 / np.sqrt(count)


each_map = pytest.mark.parametrize("make", [noisy_columns, noisy_pixels, exposures])


def blank(deviation, seed=1):
    return 1000 + deviation * noise(deviation.shape, seed)


def optimal_snr(deviation, places, amplitude, sigma=SIGMA):
    """That of the matched filter which knows the variance, the place and the shape."""
    spots = (plant(np.zeros(deviation.shape), [place], amplitude, sigma) for place in places)
    return np.array([np.linalg.norm(spot / deviation) for spot in spots])


def assert_near_rate(count, expected):
    """Within Poisson's scatter of a rate that is between a half and one and a half times that asked for."""
    assert stats.poisson.ppf(0.001, expected / 2) <= count <= stats.poisson.ppf(0.999, 1.5 * expected)


@each_map
def test_the_rate_holds(make):
    deviation = make()
    found = [dt.detect(blank(deviation, seed), variance=deviation**2, pfa=1e-4) for seed in range(1, 13)]
    assert_near_rate(sum(map(len, found)), 12 * deviation.size * 1e-4)


def test_false_rows_do_not_gather_where_exposures_are_few():
    deviation = exposures()
    frames = (blank(deviation, seed) for seed in range(12))
    found = np.concatenate([dt.detect(frame, variance=deviation**2, pfa=3e-4) for frame in frames])
    shallow = deviation > 1.5
    at_rows = shallow[tuple(positions(found).round().astype(int).clip(0, np.subtract(SHAPE, 1)).T)]
    assert_near_rate(at_rows.sum(), 12 * shallow.sum() * 3e-4)
    assert_near_rate((~at_rows).sum(), 12 * (~shallow).sum() * 3e-4)


@each_map
def test_what_the_optimal_filter_sees_clearly_is_found(make):
    deviation = make()
    found = dt.detect(plant(blank(deviation), PLACES, 5, SIGMA), variance=deviation**2)
    clear = PLACES[optimal_snr(deviation, PLACES, 5) > 8]
    assert len(clear) > 20
    assert hits(found, clear).mean() >= 0.95
    assert len(found) <= hits(found, PLACES, 3).sum() + 1


@each_map
@pytest.mark.parametrize("amplitude", [40, -40])
def test_amplitude_and_flux_are_in_the_images_units(make, amplitude):
    deviation = 7 * make()
    image = plant(blank(deviation), PLACES, 7 * amplitude, SIGMA)
    found = dt.detect(image, variance=deviation**2, polarity="both")
    assert hits(found, PLACES).all()
    rows = nearest(found, PLACES)
    assert np.median(rows["amplitude"]) == pytest.approx(7 * amplitude, rel=0.05)
    assert np.median(rows["flux"]) == pytest.approx(7 * amplitude * 2 * np.pi * SIGMA**2, rel=0.05)


@pytest.mark.parametrize("peak", [300, 3000, 30_000])
def test_a_stars_own_photon_noise_does_not_bias_its_flux(peak):
    expected = plant(np.full(SHAPE, 100), PLACES, peak, 1.5)
    found = dt.detect(np.random.default_rng(0).poisson(expected), variance=expected)
    assert_exactly(found, PLACES, extra=1)
    assert np.median(found["flux"]) == pytest.approx(peak * 2 * np.pi * 1.5**2, rel=0.05)


@pytest.mark.parametrize(
    "recast",
    [
        lambda x: x * 1e-20,
        lambda x: x * 1e20,
        lambda x: x.astype("u2"),
        lambda x: x.astype(">i4"),
        lambda x: x.astype("f2"),
        np.asfortranarray,
        np.ndarray.tolist,
    ],
)
def test_the_maps_unit_type_and_layout_do_not_matter(recast):
    deviation = noisy_pixels()
    image = plant(blank(deviation), PLACES, 12, SIGMA)
    expected, found = (dt.detect(image, variance=x) for x in (deviation**2, recast(deviation**2)))
    assert_exactly(found, PLACES, extra=1)
    for name in ("score", "flux"):
        assert_allclose(nearest(found, PLACES)[name], nearest(expected, PLACES)[name], rtol=0.01)


@pytest.mark.parametrize("unknown", [0, -1, np.nan, np.inf, np.ma.masked])
def test_pixels_without_a_variance_are_ignored(unknown):
    variance = np.ma.ones(SHAPE) if unknown is np.ma.masked else np.ones(SHAPE)
    variance[:, :100] = unknown
    image = plant(noise(SHAPE), [(50, 50), (50, 200)])
    found, summary = dt.detect(image, variance=variance, pfa=1e-8, return_summary=True)
    assert_exactly(found, [(50, 200)])
    assert summary.valid_pixels == 256 * 220


def test_a_map_without_any_variance_gives_a_reason():
    found, summary = dt.detect(noise(SHAPE), variance=np.zeros(SHAPE), return_summary=True)
    assert (len(found), summary.valid_pixels) == (0, 0) and summary.reason


def moving_clip(deviations):
    path = [(40.3, 20 + 1.5 * t) for t in range(len(deviations))]
    frames = [plant(blank(x, 100 + t), [path[t]], 8, SIGMA) for t, x in enumerate(deviations)]
    return np.array(frames), path


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_clip_takes_one_map_or_one_for_each_frame(is_shared):
    deviations = np.array([noisy_pixels((96, 128), 0 if is_shared else t) for t in range(30)])
    clip, path = moving_clip(deviations)
    found = dt.detect(clip, variance=deviations[0] ** 2 if is_shared else deviations**2)
    on_path = found[np.linalg.norm(positions(found) - np.array(path)[found["frame"]], axis=1) < 1.5]
    assert len(on_path) >= 29 and len(found) - len(on_path) <= 3
    assert len(set(on_path["track"])) == 1
    assert np.median(on_path["flux"]) == pytest.approx(8 * 2 * np.pi * SIGMA**2, rel=0.15)


@each_map
def test_the_rate_holds_in_a_clip(make):
    deviation = make((128, 160))
    clip = np.array([blank(deviation, seed) for seed in range(1, 41)])
    assert_near_rate(len(dt.detect(clip, variance=deviation**2, pfa=1e-4)), clip.size * 1e-4)


def test_a_detector_keeps_its_map_unless_a_push_brings_one():
    deviations = np.array([noisy_pixels((96, 128), t % 2) for t in range(6)])
    clip, _ = moving_clip(deviations)
    detector = pickle.loads(pickle.dumps(dt.Detector(variance=deviations[0] ** 2)))
    rows = [detector.push(x, variance=deviations[1] ** 2 if t % 2 else None) for t, x in enumerate(clip)]
    assert all(map(len, rows))
    assert_array_equal(np.concatenate(rows), dt.detect(clip, variance=deviations**2))


@pytest.mark.parametrize("spectrum", [None, [1, 1, 1, 1, 1]])
def test_bands_share_one_map(spectrum):
    deviation = noisy_pixels()
    cube = np.array([plant(blank(deviation, seed), PLACES, 5, SIGMA) for seed in range(1, 6)])
    found = dt.detect(cube, channel_axis=0, variance=deviation**2, spectrum=spectrum)
    assert_exactly(found, PLACES, extra=2)
    assert np.median(found["amplitude"]) == pytest.approx(5, rel=0.15)


def test_the_rate_holds_in_bands():
    deviation = noisy_pixels()
    cubes = (np.array([blank(deviation, 5 * n + band) for band in range(1, 6)]) for n in range(8))
    found = [dt.detect(cube, channel_axis=0, variance=deviation**2, pfa=1e-4) for cube in cubes]
    assert_near_rate(sum(map(len, found)), 8 * deviation.size * 1e-4)


@pytest.mark.parametrize("make", [noisy_columns, noisy_pixels])
def test_a_volume_has_a_variance_for_each_voxel(make):
    deviation = make((24, 96, 128))
    places = grid(deviation.shape, 24)
    found = dt.detect(plant(blank(deviation), places, 8, SIGMA), spatial_dims=3, variance=deviation**2)
    clear = places[optimal_snr(deviation, places, 8) > 15]
    assert len(clear) >= 15 and hits(found, clear).all()
    assert len(found) <= len(places) + 2
    assert np.median(nearest(found, clear)["flux"]) == pytest.approx(
        8 * (2 * np.pi) ** 1.5 * SIGMA**3, rel=0.15
    )


@pytest.mark.parametrize("make", [noisy_columns, noisy_pixels])
def test_the_rate_holds_in_a_volume(make):
    deviation = make((40, 128, 160))
    found = dt.detect(blank(deviation), spatial_dims=3, variance=deviation**2, pfa=1e-4)
    assert_near_rate(len(found), deviation.size * 1e-4)


def test_the_score_map_holds_the_weighted_scores():
    deviation = noisy_pixels()
    image = plant(blank(deviation), PLACES, 8, SIGMA)
    found, scores = (call(image, variance=deviation**2) for call in (dt.detect, dt.score_map))
    assert_exactly(found, PLACES, extra=1)
    assert_allclose(scores[tuple(positions(found).round().astype(int).T)], found["score"], rtol=1e-3)


def test_a_calibration_is_fitted_to_the_weighted_frames():
    deviations = [noisy_pixels((300, 300 + n), n) for n in range(6)]
    clean, maps = [blank(x, 10 + n) for n, x in enumerate(deviations)], [x**2 for x in deviations]
    calibration = dt.calibrate(iter(clean), variance=maps)
    options = {"variance": maps[0], "threshold": calibration, "pfa": 1e-4}
    count = sum(len(dt.detect(blank(deviations[0], seed), **options)) for seed in range(20, 30))
    assert_near_rate(count, 90)
    with pytest.raises(ValueError, match="more frames than variance maps"):
        dt.calibrate(clean, variance=maps[:2])


def test_calibrating_takes_one_map_for_all_frames_or_a_stack_of_them():
    deviation, mask = noisy_pixels(), np.indices(SHAPE)[0] < 20
    clean = np.array([blank(deviation, seed) for seed in range(1, 7)])
    shared = dt.calibrate(clean, variance=deviation**2, mask=mask)
    stacked = dt.calibrate(clean, variance=np.array([deviation**2] * 6), mask=np.array([mask] * 6))
    assert shared.to_bytes() == stacked.to_bytes() != dt.calibrate(clean, mask=mask).to_bytes()


def test_a_files_map_gives_the_rows_of_the_arrays(tmp_path):
    variance = noisy_pixels() ** 2
    image = plant(blank(np.sqrt(variance)), PLACES, 8, SIGMA)
    fits.HDUList([fits.PrimaryHDU(image), fits.ImageHDU(variance, name="VAR")]).writeto(tmp_path / "a.fits")
    assert_array_equal(dt.detect(tmp_path / "a.fits", variance="VAR"), dt.detect(image, variance=variance))
    assert_exactly(dt.detect(tmp_path / "a.fits", variance="VAR", tile=128), PLACES, extra=1)
    with pytest.raises(TypeError, match="variance names a FITS extension or file"):
        dt.detect(tmp_path / "a.fits", variance=variance)


@pytest.mark.parametrize(
    ("variance", "error", "message"),
    [
        (np.ones((40, 30)), ValueError, r"variance map's shape is \(40, 30\), but the frame's is \(30, 40\)"),
        (np.ones((30, 40, 3)), ValueError, "variance map's shape"),
        (4.0, ValueError, "variance map's shape"),
        ("VAR", TypeError, "variance must be an array of numbers"),
        (np.ones((30, 40), bool), TypeError, "not of bool"),
        (np.ones((30, 40), complex), TypeError, "not of complex"),
    ],
)
def test_a_bad_map_is_named(variance, error, message):
    def push(image, **options):
        return dt.Detector(**options).push(image)

    for call in dt.detect, dt.score_map, dt.calibrate, push:
        with pytest.raises(error, match=message):
            call(noise((30, 40, 3)), channel_axis=-1, variance=variance)
