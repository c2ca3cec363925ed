import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dimtarget import plot

YELLOW, CYAN = (255, 200, 0), (0, 220, 255)


def table(*rows):
    return np.array(list(rows), [(name, "f8") for name in ("row", "col", "score", "size")])


def quiet_frame():
    return np.random.default_rng(0).integers(60_000, 60_020, (90, 120), np.uint16)


def test_narrow_16_bit_range_fills_the_greys_despite_a_dead_pixel():
    image = quiet_frame()
    image[0, 0] = 0
    greys = plot.stretch(image)[1:, :, 0]
    assert_allclose(greys, (image[1:] - 60_000) * 255 / 19, atol=0.5)


def test_lone_point_on_a_flat_field_shows():
    image = np.zeros((90, 120))
    assert not plot.stretch(image).any()
    image[4, 5] = 1e-12
    assert np.argwhere(plot.stretch(image)[..., 0] == 255).tolist() == [[4, 5]]


def test_mask_nan_and_masked_array_look_alike():
    image, mask = quiet_frame(), np.tri(90, 120, dtype=bool)
    shown = plot.stretch(np.where(mask, 0, image), mask=mask)
    assert_array_equal(plot.stretch(np.where(mask, np.nan, image)), shown)
    assert_array_equal(plot.stretch(np.ma.masked_array(image, mask)), shown)
    assert_array_equal(shown[..., 2] != shown[..., 0], mask)
    assert (plot.stretch(np.full((3, 3), np.inf)) == shown[0, 0]).all()


def test_colour_is_kept():
    image = np.eye(3, dtype=np.uint16)[None] * 1000
    assert plot.stretch(image).tolist() == [[[255, 0, 0], [0, 255, 0], [0, 0, 255]]]


@pytest.mark.parametrize("size", [1, 12])
@pytest.mark.parametrize("zoom", [1, 3])
def test_ring_leaves_the_target_uncovered(size, zoom):
    image = quiet_frame()
    marked = np.asarray(plot.mark(image, table((40, 55, 9, size)), zoom=zoom))
    plain = np.asarray(plot.mark(image, table(), zoom=zoom))
    changed = (np.argwhere((marked != plain).any(axis=-1)) + 0.5) / zoom - 0.5
    assert np.hypot(*(changed - (40, 55)).T).min() > max(size, 3)


def test_marks_are_centred_on_the_target():
    marked = np.asarray(plot.mark(quiet_frame(), table((40, 55, 9, 2)), truth=[(20, 90, 3, 3)], zoom=3))
    ring = np.argwhere((marked[:, : 3 * 64] == YELLOW).all(axis=-1))  # the label lies further right
    square = np.argwhere((marked == CYAN).all(axis=-1))
    assert_allclose(ring.mean(axis=0), (3 * 40 + 1, 3 * 55 + 1), atol=0.5)
    assert_allclose(square.mean(axis=0), (3 * 20 + 1, 3 * 90 + 1), atol=0.5)


@pytest.mark.parametrize(("row", "col"), [(40, 55), (0, 119)])
def test_score_is_drawn_inside_the_picture(row, col):
    first, second = (plot.mark(quiet_frame(), table((row, col, score, 2))) for score in (6.1, 6.8))
    assert first.size == (1080, 810)
    assert first.tobytes() != second.tobytes()


def test_bad_input():
    with pytest.raises(ValueError, match="image must be"):
        plot.stretch(np.zeros(5))
    with pytest.raises(ValueError, match="mask has shape"):
        plot.stretch(quiet_frame(), mask=np.zeros((2, 2), bool))
    with pytest.raises(ValueError, match="zoom"):
        plot.mark(quiet_frame(), table(), zoom=0)
