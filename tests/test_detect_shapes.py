"""The columns `length`, `width` and `angle`, against closed forms."""

import numpy as np
import pytest
from scipy.special import erf

import dimtarget as dt
from planting import WIDTH_PER_SIGMA, grid, nearest, noise, plant

SHAPE, CENTRE = (160, 200), (80.3, 99.6)
EXTENT = ["length", "width", "angle"]


def along_and_across(angle, shape=SHAPE, centre=CENTRE):
    down, right = np.indices(shape) - np.reshape(centre, (2, 1, 1))
    turned = (right + 1j * down) * np.exp(-1j * np.radians(angle))
    return turned.real, turned.imag


def ellipse(length, width, angle, **place):
    along, across = along_and_across(angle, **place)
    return 0.5 ** ((2 * along / length) ** 2 + (2 * across / width) ** 2)


def streak(length, width, angle):
    """A point that moved evenly during the exposure. At half height it is as long as its way."""
    along, across = along_and_across(angle)
    blur = np.sqrt(2) * width / WIDTH_PER_SIGMA
    ends = erf((along + length / 2) / blur) - erf((along - length / 2) / blur)
    return ends / 2 * 0.5 ** ((2 * across / width) ** 2)


def assert_extent(found, length, width, angle, rel=0.05, centre=CENTRE):
    row = nearest(found, [centre])[0]
    assert (row["length"], row["width"]) == pytest.approx((length, width), rel=rel)
    assert (row["angle"] - angle + 90) % 180 - 90 == pytest.approx(0, abs=3)
    assert abs(row["angle"]) <= 90


@pytest.mark.parametrize("angle", [0, 30, -45, 75, 90])
@pytest.mark.parametrize(("length", "width"), [(2.5, 1.5), (4, 2), (8, 2), (9, 6), (16, 3), (20, 10)])
def test_elliptical_gaussians(length, width, angle):
    slope = 0.3 * np.arange(SHAPE[1])
    assert_extent(dt.detect(noise() + slope + 150 * ellipse(length, width, angle)), length, width, angle)


@pytest.mark.parametrize("angle", [0, 20, -60])
@pytest.mark.parametrize("length", [6, 10, 16, 30])
def test_streaks(length, angle):
    assert_extent(dt.detect(noise() + 100 * streak(length, 2, angle)), length, 2, angle, rel=0.1)


def test_gain_level_and_polarity_change_nothing():
    frame = plant(noise() + 40 * ellipse(6, 2, 25), grid(SHAPE, 60), 7)
    expected = dt.detect(frame)[EXTENT].tolist()
    for found in (dt.detect(1e4 + 0.01 * frame), dt.detect(-frame, polarity="dark")):
        np.testing.assert_allclose(found[EXTENT].tolist(), expected, rtol=0.01, atol=0.05)


def test_faint_points_stay_nearly_round():
    found = dt.detect(plant(noise((400, 400)), grid((400, 400), 25), 3.5), pfa=1e-3)
    assert len(found) > 200
    assert np.median(found["length"] / found["width"]) < 1.3
    assert np.all(found["width"] > 0.7 * found["size"])
    assert np.mean(found["length"] < 1.5 * found["size"]) > 0.9


def test_a_strip_keeps_its_axes():
    place = {"shape": (400, 20), "centre": (200.2, 9.7)}
    found = dt.detect(noise(place["shape"]) + 100 * ellipse(5, 2, 20, **place))
    assert_extent(found, 5, 2, 20, centre=place["centre"])


def test_masked_and_noisy_pixels_do_not_count():
    frame, bad = noise() + 100 * ellipse(6, 2.5, 40), np.zeros(SHAPE, bool)
    bad[78, 101] = True
    frame[bad] += 300
    assert_extent(dt.detect(frame, mask=bad), 6, 2.5, 40)
    assert_extent(dt.detect(frame, variance=np.where(bad, 1e6, 1)), 6, 2.5, 40)


def test_a_template_is_measured_in_the_frame():
    template = ellipse(6, 2, -30, shape=(13, 13), centre=(6, 6))
    assert_extent(dt.detect(noise() + 100 * ellipse(6, 2, -30), template=template), 6, 2, -30, rel=0.08)


def test_a_volume_is_measured_within_its_planes():
    planes = 100 * np.exp(-0.5 * (np.arange(15) - 7) ** 2)[:, None, None]
    found = dt.detect(noise((15, *SHAPE)) + planes * ellipse(4, 2, 60), spatial_dims=3)
    assert_extent(found, 4, 2, 60, centre=(7, *CENTRE))


def test_a_signal_has_only_its_size():
    found = dt.detect(plant(noise((2000,)), [(700.3,)], 30, 2))
    assert found[EXTENT].tolist() == [(found["size"][0], found["size"][0], 0)]


def test_anomalies_and_paths_have_an_extent():
    cube = noise((64, 64, 8))
    cube[30, 28:33] += 8 * (-1) ** np.arange(8)
    anomaly = nearest(dt.detect(cube, channel_axis=-1), [(30, 30)])[0]
    assert anomaly["length"] > 2 * anomaly["width"] and abs(anomaly["angle"]) < 10

    found = dt.detect(np.array([plant(noise((64, 64), i), [(30, 10 + i)], 2.5) for i in range(30)]))
    assert len(found) > 10
    assert np.all((found["length"] >= found["width"]) & (found["width"] > 0.8) & (found["length"] < 6))
