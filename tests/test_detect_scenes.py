"""Each place is judged by its own background, under its own law, with no option set."""

import numpy as np
import pytest
from scipy import ndimage

import dimtarget as dt
from planting import assert_exactly, correlated, distances, grid, hits, nearest, noise, plant

SHAPE = (320, 400)
ROWS, COLS = np.indices(SHAPE)
SPOTS = grid(SHAPE, 40)
POINTS = plant(np.zeros(SHAPE), SPOTS, 6, 1.2)  # 12.8 deviations, to the matched filter in white noise


def texture(width, seed=1):
    field = ndimage.gaussian_filter(noise(SHAPE, seed), width)
    return field / field.std()


def assert_mostly(found, wanted, share=0.95, extra=2):
    assert hits(found, wanted, 2).mean() >= share
    assert (distances(found, wanted).min(axis=0) > 4).sum() <= extra


def rate_ratio(frames, pfa=5e-5):
    return np.mean([len(dt.detect(frame, pfa=pfa)) for frame in frames]) / (pfa * ROWS.size)


@pytest.mark.parametrize(
    "far_off",
    [
        lambda x: x + 15 * (np.hypot(ROWS - 280, COLS - 30) < 7),
        lambda x: x + (ROWS > 250) * (200 + 30 * texture(1.5)),
        lambda x: np.where(ROWS > 250, -500, x),
        lambda x: np.minimum(x + 1e6 / (1 + (np.hypot(ROWS - 300, COLS - 200) / 3) ** 2) ** 3, 3e4),
    ],
    ids=["patch", "horizon", "overscan", "saturated star"],
)
def test_what_lies_far_off_hides_nothing(far_off):
    spots = SPOTS[SPOTS[:, 0] < 200]
    image = plant(noise(SHAPE), spots, 5, 1.2)
    found = dt.detect(far_off(image))
    assert_mostly(found[found["row"] < 220], spots, share=0.97, extra=1)

    # Points near the threshold show any change in full, and these are over 300 pixels away. The shading is
    # there because a frame that is level throughout gains 1 dB.
    faint = plant(noise(SHAPE, 1), spots, 4.5, 0.8)
    alone, beside = (
        dt.detect(np.vstack([faint, x]) + np.arange(400) / 50, pfa=1e-3) for x in (image, far_off(image))
    )
    assert np.median(nearest(alone, spots)["score"] - nearest(beside, spots)["score"]) < 0.3


@pytest.mark.parametrize(("height", "width"), [(2.5, 1), (5, 0.6), (5, 2.5), (30, 1.2), (300, 1.5)])
@pytest.mark.parametrize("angle", [0, 0.9, 2.2])
def test_a_long_line_is_not_a_string_of_points(height, width, angle):
    def off_line(rows, cols):
        return (rows - 160) * np.cos(angle) - (cols - 200) * np.sin(angle)

    spots = SPOTS[abs(off_line(*SPOTS.T)) > 12]
    line = height * np.exp(-((off_line(ROWS, COLS) / width) ** 2) / 2)
    assert_mostly(dt.detect(plant(noise(SHAPE) + line, spots, 6, 1.2)), spots, extra=4)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (3.3, 200), (0.07, -40)])
@pytest.mark.parametrize(
    "level",
    [np.geomspace(5, 3000, 400) + 0 * ROWS, 10 + 300 * ndimage.gaussian_filter(1.0 * (texture(30) > 0), 5)],
    ids=["ramp", "cells"],
)
def test_photon_noise_with_an_unknown_gain_and_offset(level, gain, offset):
    rng = np.random.default_rng(0)
    spots = SPOTS[abs(ndimage.gaussian_gradient_magnitude(np.log(level), 3))[*SPOTS.astype(int).T] < 0.03]
    light = plant(level, spots, 7 * np.sqrt(level[*spots.astype(int).T]), 1.2)
    assert_mostly(dt.detect(offset + gain * (rng.poisson(light) + noise(SHAPE))), spots)
    assert rate_ratio(offset + gain * (rng.poisson(level) + noise(SHAPE, i)) for i in range(6)) < 2


def test_noise_of_two_sizes():
    deviation = np.where(COLS < 200, 1, 6)
    assert_mostly(dt.detect(deviation * (noise(SHAPE) + POINTS)), SPOTS)
    assert 0.4 < rate_ratio(deviation * noise(SHAPE, i) for i in range(8)) < 2


@pytest.mark.parametrize(
    "speckle",
    [
        lambda rng: rng.exponential(size=SHAPE),
        lambda rng: rng.rayleigh(size=SHAPE),
        lambda rng: rng.gamma(4, size=SHAPE) * np.exp(0.7 * texture(40)),
        lambda rng: rng.exponential(size=SHAPE) * rng.gamma(2, size=SHAPE),
        lambda rng: rng.lognormal(0, 0.7, SHAPE),
        lambda rng: (ndimage.gaussian_filter(rng.normal(size=(2, *SHAPE)), (0, 0.55, 0.55)) ** 2).sum(axis=0),
    ],
    ids=["exponential", "Rayleigh", "4 looks on a scene", "K", "lognormal", "oversampled"],
)
def test_speckle_holds_the_rate_and_shows_its_ships(speckle):
    rng = np.random.default_rng(0)
    assert 0.2 < rate_ratio(speckle(rng) for _ in range(8)) < 2
    sea, spots = speckle(rng), grid(SHAPE, 80)
    ships = plant(np.zeros(SHAPE), spots, 20, 1.2) * ndimage.uniform_filter(sea, 31)
    assert_mostly(dt.detect(sea + ships), spots, share=0.9)


@pytest.mark.parametrize(("columns", "rows"), [(0.3, 0), (3, 0), (0, 1.5), (1, 1)])
def test_banding_costs_nothing(columns, rows):
    offsets = columns * noise((1, 400), 1) + rows * noise((320, 1), 2)
    found = dt.detect(noise(SHAPE) + POINTS + offsets)
    assert_mostly(found, SPOTS, share=1, extra=1)
    assert nearest(found, SPOTS)["amplitude"].mean() == pytest.approx(6, rel=0.1)
    assert 0.4 < rate_ratio(noise(SHAPE, i) + offsets for i in range(3, 11)) < 2


@pytest.mark.parametrize("gains", [[[0.5, 1], [1, 0.3]], [[1, 0.9], [0.6, 1]]])
def test_a_colour_mosaic(gains):
    rng, light = np.random.default_rng(0), 400 + 40 * texture(15)
    mosaic = np.tile(gains, (160, 200))
    assert_mostly(dt.detect(rng.poisson(mosaic * (light + 26 * POINTS))), SPOTS)
    assert rate_ratio(rng.poisson(mosaic * light) for _ in range(6)) < 2


def test_whole_numbers_under_a_smooth_gain_keep_their_floor():
    gain = 1 - 0.4 * (np.hypot(ROWS - 160, COLS - 200) / 256) ** 2
    scene = 100 + 3 * texture(30) + 0.1 * noise(SHAPE)
    assert len(dt.detect(scene.round() / gain)) == 0
    assert_mostly(dt.detect((scene + POINTS).round() / gain), SPOTS, extra=0)


@pytest.mark.parametrize(
    ("pitch", "sigma", "faintest", "brightest"),
    [(8, 1, 10, 20), (12, 1.3, 5, 8), (16, 1.8, 10, 60), (24, 3, 10, 40)],
)
def test_dense_spots_are_not_noise(pitch, sigma, faintest, brightest):
    rng = np.random.default_rng(0)
    spots = grid(SHAPE, pitch)
    spots += rng.uniform(-0.1, 0.1, spots.shape) * pitch
    image = plant(noise(SHAPE), spots, rng.uniform(faintest, brightest, len(spots)), sigma)
    assert_mostly(dt.detect(image), spots)


def test_a_crowd_in_resampled_noise():
    spots = grid(SHAPE, 11) + np.random.default_rng(0).uniform(-2, 2, (29 * 36, 2))
    spots = spots[(np.hypot(*(spots - (160, 200)).T) < 120)]
    image = ndimage.gaussian_filter(plant(40 + 3 * noise(SHAPE), spots, 70, 1.1), 0.8).round()
    assert_mostly(dt.detect(image), spots, share=0.9)


@pytest.mark.parametrize("sigma", [1, 3])
def test_others_like_it_cost_a_target_nothing(sigma):
    clutter = (100 + 6 * texture(2) * np.exp(texture(12, 2) / 2) + 20 * texture(25, 3)).round()
    spots = grid(SHAPE, 64)
    together = nearest(dt.detect(plant(clutter, spots, 90, sigma).round(), pfa=1e-4), spots)["score"]
    alone = [
        nearest(dt.detect(plant(clutter, [at], 90, sigma).round(), pfa=1e-4), [at])["score"][0]
        for at in spots
    ]
    assert np.mean(together > 6) > np.mean(np.greater(alone, 6)) - 0.1 > 0.5


@pytest.mark.parametrize("rho", [0, 0.9])
def test_brighter_is_no_worse(rho):
    background = noise(SHAPE) + 5 * rho * correlated(SHAPE, rho, 1)
    peaks = (1 + 2 * rho) * np.array([1, 1.7, 5, 30, 1e4])
    scores = np.array(
        [nearest(dt.detect(background + peak * POINTS, pfa=1e-3), SPOTS)["score"] for peak in peaks]
    )
    assert (np.mean(scores > 6, axis=1) >= 0.97).all()
    assert (np.diff(np.median(scores, axis=1)) > 0).all()


@pytest.mark.parametrize("sigma", [0.8, 1.5, 4])
def test_a_strict_rate_keeps_clear_targets(sigma):
    spots = grid(SHAPE, 80)
    assert_exactly(dt.detect(plant(noise(SHAPE), spots, 30, sigma), pfa=1e-12), spots)


def test_a_spike_is_reported_and_flagged_below_clear_targets():
    hot = (SPOTS + 17).round()
    image = plant(noise(SHAPE), SPOTS, 10, 0.9)
    image[*hot.astype(int).T] += np.geomspace(20, 1e4, len(hot))
    found = dt.detect(image)
    assert_exactly(found, [*SPOTS, *hot], extra=1)
    spikes, targets = nearest(found, hot), nearest(found, SPOTS)
    assert (spikes["flags"] & dt.Flag.SPIKE).all() and not (targets["flags"] & dt.Flag.SPIKE).any()
    assert spikes["score"].max() < targets["score"].min()
    asked = dt.detect(image, size=1, pfa=1e-8)
    assert hits(asked, hot).all() and (nearest(asked, hot)["flags"] & dt.Flag.SPIKE).all()


@pytest.mark.parametrize("kind", ["bar", "cross", "ring", "wedge"])
@pytest.mark.parametrize("length", [10, 20])
def test_a_shape_is_one_row_at_its_middle(kind, length):
    places, image = grid(SHAPE, 80).round(), noise(SHAPE) + 2 * texture(15)
    for index, (row, col) in enumerate(places):
        z = (COLS - col + 1j * (ROWS - row)) * np.exp(0.37j * index)
        bar, crossbar = ((abs(w.imag) < 1.2) & (abs(w.real) < length / 2) for w in (z, 1.3j * z))
        shapes = {
            "bar": bar,
            "cross": bar | crossbar,
            "ring": abs(abs(z) - length / 2 + 1.2) < 1.2,
            "wedge": (abs(z.imag) < (0.6 * length - z.real) / 4) & (z.real > -0.3 * length),
        }
        image += 30 * ndimage.gaussian_filter(1.0 * shapes[kind], 0.7)
    apart = distances(dt.detect(image), places)
    assert np.mean(((apart < 14).sum(axis=1) == 1) & (apart < 3).any(axis=1)) >= 0.9


def test_spots_in_a_stack_whose_noise_follows_its_level():
    across = 20 + 300 * ndimage.gaussian_filter(1.0 * (np.hypot(*np.indices((160, 160)) - 80) < 62), 4)
    level = across * np.exp(-(((np.arange(20) - 10) / 12) ** 2))[:, None, None]
    spots = np.array([(6 + i % 8, *at) for i, at in enumerate(grid((80, 80), 20) + 40)])
    light = plant(level, spots, 4 * np.sqrt(level[*spots.astype(int).T]), (1.7, 1.3, 1.3))
    found = dt.detect(np.random.default_rng(0).poisson(light), spatial_dims=3, size=(4, 3, 3))
    assert_exactly(found, spots, within=2, extra=3)
