import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dimtarget as dt
from dimtarget import plot
from planting import noise, plant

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


def moving(frame, track=3):
    columns = [("frame", "i8"), ("row", "f8"), ("col", "f8"), ("score", "f8"), ("track", "i8")]
    return np.array([(frame, 40, 10 + 4 * frame, 9, track)], columns)


@pytest.mark.parametrize(("track", "span"), [(3, [50, 82]), (-1, [])])
def test_trail_covers_its_frames_and_ends_at_the_ring(track, span):
    marker = plot.Marker(trail=10)
    pictures = [marker.draw(quiet_frame(), moving(frame, track)) for frame in range(21)]
    cols = np.flatnonzero((np.asarray(pictures[-1]) == (255, 110, 60)).all(axis=-1).any(axis=0))
    assert [*cols[:1], *cols[-1:]] == pytest.approx(span, abs=1)


def test_grey_scale_is_steady_but_follows_a_cut():
    marker, image = plot.Marker(), quiet_frame().astype(float)
    first = np.asarray(marker.draw(image, table()), int)
    flash = image.copy()
    flash[0] = 60_025
    assert np.abs(np.asarray(marker.draw(flash, table())) - first)[1:].max() < 10
    assert np.abs(plot.stretch(flash) - first)[1:].max() > 50
    assert_array_equal(marker.draw(image + 500, table()), first)


def test_labels_go_by_track_and_in_any_alphabet():
    def drawn(labels):
        return plot.mark(quiet_frame(), moving(5), labels=labels).tobytes()

    assert drawn({4: "bird"}) == drawn(None)
    assert len({drawn(None), drawn({3: "птица"}), drawn({3: "дроны"}), drawn({3: ""})}) == 4


def test_stages_show_the_detector_and_the_given_predictor():
    image = plant(noise((60, 80)), [(20, 50)], 30)
    figure = plot.stages(image, predictor=dt.predictors.Uniform(), pfa=1e-8)
    figure.savefig(io.BytesIO())
    _, residual, scores, rings = figure.axes
    assert_allclose(residual.images[0].get_array(), dt.predictors.Uniform().residual(image))
    assert scores.images[0].get_array().argmax() == 20 * 80 + 50
    assert_allclose(rings.collections[0].get_offsets(), [(50, 20)], atol=0.3)
    image[:5] = np.nan
    assert [axes.get_title() for axes in plot.stages(image).axes] == ["Frame", "Scores", "Detections: 1"]


def test_stages_leave_an_adaptive_predictor_as_it_was():
    image, predictor = np.random.default_rng(0).normal(size=(60, 80)), dt.predictors.PseudoGradient()
    shown = plot.stages(image, predictor=predictor).axes[1].images[0].get_array()
    assert_allclose(shown, dt.predictors.PseudoGradient().residual(image))
    assert_allclose(predictor.residual(image), shown)


def test_a_band_without_data_does_not_blank_the_picture():
    cube = np.random.default_rng(0).normal(size=(20, 30, 6))
    cube[..., 2] = np.nan
    assert_allclose(plot.stretch(cube), plot.stretch(np.nanmean(cube, axis=-1)), atol=1)


def test_tracks_are_drawn_in_order_and_their_names_stay_text():
    found = np.concatenate([moving(2), moving(0), moving(1), moving(7, track=5), moving(8, track=-1)])
    figure = plot.tracks(found, image=quiet_frame(), labels={3: r"$\nothing$"})
    figure.savefig(io.BytesIO())
    assert [line[:, 0].tolist() for line in figure.axes[0].collections[0].get_segments()] == [
        [10, 14, 18],
        [38],
    ]
    assert [text.get_text() for text in figure.axes[0].texts] == [r"$\nothing$", "5"]
    plot.tracks(found[:0]).savefig(io.BytesIO())


def test_pd_curve():
    result = dt.evaluate([[(5, 5, 9), (50, 50, 8), (20, 20, 7)], []], [[(5, 5, 3, 3), (20, 20, 3, 3)], []])
    figure = plot.pd_curve({r"_$\mine$": result})
    figure.savefig(io.BytesIO())
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0, 0], [0, 50], [0.5, 50], [0.5, 100]]
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == r"_$\mine$"
