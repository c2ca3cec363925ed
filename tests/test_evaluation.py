import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import dimtarget as dt

POINT = [(10, 20, 1, 1)]


@pytest.mark.parametrize(
    ("row", "col", "hits"), [(13, 24, 1), (7, 16, 1), (13.01, 20, 0), (10, 15.99, 0), (14, 23, 0)]
)
def test_box_is_grown_by_two_pixels(row, col, hits):
    result = dt.evaluate([[(row, col, 7)]], [[(10, 20, 3, 5)]])
    assert (result.hits, result.false) == (hits, 1 - hits)


@pytest.mark.parametrize(("row", "col", "hits"), [(13, 20, 1), (12, 22, 1), (12.2, 22.2, 0)])
def test_centroid_reach_is_three_pixels_whatever_the_box(row, col, hits):
    result = dt.evaluate([[(row, col, 7)]], [[(10, 20, 15, 15)]], protocol="centroid")
    assert (result.hits, result.false) == (hits, 1 - hits)


@pytest.mark.parametrize(("protocol", "false_scores"), [("box", []), ("centroid", [6])])
def test_second_detection_on_a_target(protocol, false_scores):
    result = dt.evaluate([[(10, 20, 6), (11, 20, 9)]], [POINT], protocol=protocol)
    assert result.target_scores.tolist() == [9]
    assert result.false_scores.tolist() == false_scores


@pytest.mark.parametrize("protocol", ["box", "centroid"])
def test_one_detection_finds_only_the_nearer_of_two_targets(protocol):
    result = dt.evaluate([[(10, 22, 6)]], [[*POINT, (10, 23, 1, 1)]], protocol=protocol)
    assert result.target_scores.tolist() == [-math.inf, 6]


def test_mask_gives_its_centroid_not_the_centre_of_its_box():
    mask = np.zeros((20, 40), bool)
    mask[5:14, 5:10] = mask[9, 10:30] = True  # centroid (9, 10.8); box centre (9, 17)
    assert dt.evaluate([[(9, 11, 6)]], [mask], protocol="centroid").hits == 1
    assert dt.evaluate([[(9, 17, 6)]], [mask], protocol="centroid").hits == 0


@pytest.fixture
def four_frames():
    found = [[(10, 20, 9), (50, 50, 8)], [(10, 20, 5), (50, 50, 5)], [], []]
    return dt.evaluate(found, [POINT, POINT, [*POINT, (40, 40, 1, 1)], []])


def test_frames_without_rows_or_targets_count(four_frames):
    assert str(four_frames) == "Pd 50.0% (2 of 4 targets), 0.5 false a frame (2 in 4 frames)"


def test_a_hit_must_beat_the_first_false_detection_over_the_allowance(four_frames):
    allowances = [0, 0.25, 0.49, 0.5]
    assert [four_frames.threshold_at(x) for x in allowances] == [8, 5, 5, -math.inf]
    assert [four_frames.pd_at(x) for x in allowances] == [25, 25, 25, 50]
    with pytest.raises(ValueError, match="false_per_frame"):
        four_frames.pd_at(-1)


def test_curve(four_frames):
    assert_allclose(four_frames.curve().tolist(), [(9, 25, 0), (8, 25, 0.25), (5, 50, 0.5)])


def test_no_targets_and_no_rows():
    result = dt.evaluate([[]], [[]])
    assert math.isnan(result.pd) and math.isnan(result.pd_at(0.1))
    assert (result.false_per_frame, len(result.curve())) == (0, 0)


def test_one_table_is_split_by_its_frame_column():
    columns = [("frame", "i8"), ("row", "f8"), ("col", "f8"), ("score", "f4")]
    found = np.array([(2, 10, 20, 9), (0, 10, 20, 7)], columns)
    assert dt.evaluate(found, [POINT] * 4).target_scores.tolist() == [7, -math.inf, 9, -math.inf]
    with pytest.raises(ValueError, match="outside the 2 frames"):
        dt.evaluate(found, [POINT] * 2)


@pytest.mark.parametrize(
    ("found", "truth", "protocol", "message"),
    [
        ([[]], [POINT], "iou", "protocol must be"),
        ([], [], "box", "no frames"),
        ([[]], [POINT, POINT], "box", "found has 1 frames and truth has 2"),
        ([[]], POINT, "box", "rows of"),
        ([[]], [np.ones((8, 8), np.uint8)], "box", "boolean mask"),
        ([[]], [[(1, 1, 0, 1)]], "box", "positive height"),
        ([[(1, 2)]], [POINT], "box", "row, col, score"),
        ([[(1, 2, math.nan)]], [POINT], "box", "finite"),
    ],
)
def test_bad_input(found, truth, protocol, message):
    with pytest.raises(ValueError, match=message):
        dt.evaluate(found, truth, protocol=protocol)


def by_the_book(points, boxes, protocol):
    """Each detection against each target, as docs/evaluation.md words it."""
    best, false = [-math.inf] * len(boxes), []
    for row, col, score in sorted(points, key=lambda point: -point[2]):
        open_to_it = [
            (math.hypot(row - r, col - c), index)
            for index, (r, c, height, width) in enumerate(boxes)
            if (
                abs(row - r) <= (height + 3) / 2 and abs(col - c) <= (width + 3) / 2
                if protocol == "box"
                else math.hypot(row - r, col - c) <= 3 and best[index] == -math.inf
            )
        ]
        if open_to_it:
            _, index = min(open_to_it)
            best[index] = max(best[index], score)
        else:
            false.append(score)
    return best, false


@pytest.mark.parametrize("protocol", ["box", "centroid"])
@pytest.mark.parametrize("seed", range(5))
def test_crowds_with_ties_are_matched_by_the_book(protocol, seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, (60, 60, 9), (200, 3)).tolist()
    boxes = rng.integers(1, (60, 60, 4, 12), (80, 4)).tolist()
    result = dt.evaluate([points], [boxes], protocol=protocol)
    assert (result.target_scores.tolist(), result.false_scores.tolist()) == by_the_book(
        points, boxes, protocol
    )


@pytest.mark.parametrize("protocol", ["box", "centroid"])
def test_a_frame_of_160000_targets(protocol):
    places = np.mgrid[:4000:10, :4000:10].reshape(2, -1).T
    scores = np.arange(len(places), dtype=float)
    found, boxes = np.c_[places + 1, scores][::-1], np.c_[places, np.ones(places.shape)]
    np.testing.assert_array_equal(dt.evaluate([found], [boxes], protocol=protocol).target_scores, scores)
