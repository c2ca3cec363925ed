"""Each column, on planted targets."""

import numpy as np
import pytest

import dimtarget as dt
from planting import WIDTH_PER_SIGMA, assert_exactly, correlated, grid, hits, nearest, noise, plant, positions

SHAPE = (384, 448)


@pytest.mark.usefixtures("each_simd")
def test_points_of_20_deviations():
    spots = grid(SHAPE, 32)
    found = nearest(dt.detect(100 + 5 * plant(noise(SHAPE), spots, 20)), spots)
    error = np.sqrt(np.mean((positions(found) - spots) ** 2))
    assert error < 0.05  # the Cramer-Rao bound is sqrt(2 / pi) / 20 = 0.04
    assert found["position_error"].mean() == pytest.approx(error, rel=0.2)
    assert found["amplitude"].mean() == pytest.approx(100, rel=0.02)
    assert found["flux"].mean() == pytest.approx(100 * 2 * np.pi * 0.8**2, rel=0.03)
    assert found["size"].mean() == pytest.approx(0.8 * WIDTH_PER_SIGMA, rel=0.03)
    assert set(found[["frame", "track", "flags"]].tolist()) == {(0, -1, 0)}


@pytest.mark.parametrize("sigma", [0.5, 1.2, 2, 3.5, 5, 8])
@pytest.mark.parametrize("clutter", [0, 1])
def test_blobs_of_every_size(sigma, clutter):
    spots = grid(SHAPE, 128)
    found = dt.detect(plant(noise(SHAPE) + clutter * 0.2 * correlated(SHAPE, 0.9, 1) ** 3, spots, 80, sigma))
    # This clutter has lone bumps of up to 14 deviations, which pass for targets.
    clear = found[found["amplitude"] > 20] if clutter else found
    assert_exactly(clear, spots, within=0.1 + 0.05 * sigma, extra=1)
    found = nearest(found, spots)
    assert found["amplitude"].mean() == pytest.approx(80, rel=0.08)
    assert found["size"].mean() == pytest.approx(sigma * WIDTH_PER_SIGMA, rel=0.05)
    assert found["flux"].mean() == pytest.approx(80 * 2 * np.pi * sigma**2, rel=0.08)


@pytest.mark.parametrize("sigma", [0.6, 0.8, 1.5, 3])
def test_no_bias_across_a_pixel(sigma):
    spots = [(40.0 + 0.05 * i, 50.0 - 0.05 * i) for i in range(21)]
    errors = [positions(dt.detect(plant(noise((80, 100)), [spot], 2000, sigma)))[0] - spot for spot in spots]
    assert np.abs(errors).max() < 0.01


@pytest.mark.parametrize("apart", [5, 6, 8, 12])
def test_close_pairs_are_two_rows(apart):
    spots = [(60, 60), (60 + 0.6 * apart, 60 + 0.8 * apart)]
    assert_exactly(dt.detect(plant(noise(), spots, [60, 45])), spots, within=0.3)


@pytest.mark.parametrize("size", [5, 12, 40])
def test_a_given_size_reaches_the_matched_filter(size):
    pitch = max(150, 6 * size)
    sigma, spots = size / WIDTH_PER_SIGMA, grid((4 * pitch, 4 * pitch), pitch)
    amplitude = 8.5 / (np.sqrt(np.pi) * sigma)  # a deflection of 8.5
    found = dt.detect(plant(noise((4 * pitch, 4 * pitch)), spots, amplitude, sigma), size=size)
    assert hits(found, spots, sigma).sum() >= 14 and len(found) <= 17


@pytest.mark.parametrize(
    "template",
    [np.eye(9), np.ones((2, 12)), np.pad(np.zeros((5, 5)), 1, constant_values=1)],
    ids=["streak", "even", "ring"],
)
def test_a_template_finds_its_shape_at_its_middle(template):
    image, (rows, cols) = noise(), template.shape
    for peak in (9 / np.linalg.norm(template), 100):
        shown = image.copy()
        shown[50 : 50 + rows, 70 : 70 + cols] += peak * template
        found = dt.detect(shown, template=template)
        assert_exactly(found, [(50 + (rows - 1) / 2, 70 + (cols - 1) / 2)])
        assert found["amplitude"] == pytest.approx(peak, rel=0.3)
        assert found["flux"] == pytest.approx(peak * template.sum(), rel=0.3)


def test_instruction_sets_agree(each_simd):
    image = plant(noise(SHAPE) + correlated(SHAPE, 0.9, 1) ** 3, grid(SHAPE, 64), 120)
    found = dt.detect(image, pfa=1e-4)
    dt.simd.select("baseline")
    wanted = dt.detect(image, pfa=1e-4)
    np.testing.assert_allclose(positions(found), positions(wanted), atol=0.01)
    np.testing.assert_allclose(found["score"], wanted["score"], rtol=1e-3)
