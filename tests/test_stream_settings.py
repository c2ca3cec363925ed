"""What a `Detector` was made with stays in force, unless it can be changed."""

import numpy as np
import pytest

import dimtarget as dt
from planting import hits, noise, plant

PLACES = [(30, 30), (80, 100), (130, 170)]


def covering(row, col):
    mask = np.zeros(noise().shape, bool)
    mask[row - 10 : row + 10, col - 10 : col + 10] = True
    return mask


@pytest.mark.parametrize("bands", [None, "one mask", "a mask a band"])
def test_a_frames_mask_adds_to_the_detectors(bands):
    own, extra = covering(*PLACES[0]), covering(*PLACES[1])
    frames = [plant(noise(seed=seed), PLACES, 40) for seed in range(3)]
    if bands == "a mask a band":
        own = np.dstack([own] * 3)
    detector = dt.Detector(mask=own, channel_axis=bands and -1)
    found = detector.push(np.dstack(frames) if bands else frames[0], mask=extra)
    assert hits(found, PLACES).tolist() == [False, False, True]
    assert detector.summary.valid_pixels == extra.size - 800
    detector.push(np.dstack(frames[::-1]) if bands else frames[1])
    assert detector.summary.valid_pixels == extra.size - 400


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (dt.Detector, "size"),
        (dt.Detector, "summary"),
        (dt.predictors.TileLeastSquares, "radius"),
        (dt.predictors.Uniform, "radius"),
        (dt.thresholds.Windowed, "window"),
    ],
)
def test_an_option_cannot_be_set_in_vain(make, name):
    with pytest.raises(AttributeError, match=f"cannot set '{name}'.*make a new one"):
        setattr(make(), name, 1)


def test_pfa_and_the_mask_can_change_between_frames():
    frames = [plant(noise(seed=seed), PLACES, 40) for seed in range(12)]
    detector, loose = dt.Detector(false_per_frame=0.01), dt.Detector(pfa=1e-3)
    for frame in frames[:10]:
        ids = set(detector.push(frame)["track"])
        loose.push(frame)
    assert detector.pfa is None
    detector.pfa = 1e-3
    found = detector.push(frames[10])
    assert len(found) == pytest.approx(len(loose.push(frames[10])), rel=0.5) and len(found) > 15
    assert (detector.pfa, detector.summary.expected_false) == (1e-3, pytest.approx(32))
    with pytest.raises(ValueError, match="pfa must be above 0 and below 1"):
        detector.pfa = 2
    detector.pfa, detector.mask = 1e-8, covering(*PLACES[0])
    found = detector.push(frames[11])
    assert hits(found, PLACES).tolist() == [False, True, True] and set(found["track"]) < ids


def test_a_subclass_keeps_attributes_of_its_own():
    class Named(dt.Detector):
        def __init__(self, name):
            super().__init__()
            self.name = name

    assert Named("north").name == "north"
