"""What holds for `dt.detect` on any input. The examples are the same in every run."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import (
    array_shapes,
    arrays,
    floating_dtypes,
    integer_dtypes,
    unsigned_integer_dtypes,
)
from numpy.testing import assert_allclose, assert_array_equal

import dimtarget as dt
from planting import correlated, distances, nearest, noise, plant, positions

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
SEEDS = st.integers(0, 2**16)
DTYPES = integer_dtypes() | unsigned_integer_dtypes() | floating_dtypes()
POLARITIES = st.sampled_from(["bright", "dark", "both"])


@st.composite
def scenes(draw):
    """A frame of white or correlated noise, and the place of its one clear target."""
    shape = draw(st.tuples(st.integers(40, 130), st.integers(40, 130)))
    place = [draw(st.floats(4, length - 5)) for length in shape]
    background = correlated(shape, draw(st.sampled_from([0, 0.5, 0.8])), draw(SEEDS))
    return plant(background, [place], draw(st.floats(25, 200)), draw(st.floats(0.8, 1.8))), place


def assert_well_formed(found, summary, shape, least_score):
    assert found.dtype == dt.detect(np.zeros(shape), spatial_dims=len(shape)).dtype
    assert all(np.isfinite(found[name]).all() for name in ("score", "size", "position_error"))
    places = positions(found)[:, -len(shape) :]
    assert ((places >= -0.5) & (places <= np.subtract(shape, 0.5))).all()
    assert (found["score"] >= least_score - 1e-4).all() and (np.diff(found["score"]) <= 0).all()
    assert bool(summary.reason) == (len(found) == 0)


@settings(seeded, max_examples=200)
@given(arrays(DTYPES, array_shapes(max_dims=3, max_side=24)), POLARITIES)
def test_any_numbers_give_a_well_formed_table_and_stay_as_they_are(image, polarity):
    before = image.tobytes()
    found, summary = dt.detect(
        image, pfa=1e-3, polarity=polarity, spatial_dims=image.ndim, return_summary=True
    )
    assert_well_formed(found, summary, image.shape, least_score=3)
    sizes = abs(image[np.isfinite(image) & (image != 0)].astype(float))
    if sizes.size == 0 or sizes.max() / 1e20 < min(
        sizes.min(), 1e17
    ):  # as far as single precision spans, with room
        assert summary.valid_pixels == np.isfinite(image).sum()
    assert image.tobytes() == before


@seeded
@given(arrays(DTYPES, (20, 23)), SEEDS)
def test_any_variance_map_gives_a_well_formed_table(variance, seed):
    image = plant(noise(variance.shape, seed), [(9, 12)])
    found, summary = dt.detect(image, variance=variance, pfa=1e-3, return_summary=True)
    assert_well_formed(found, summary, image.shape, least_score=3)
    assert summary.valid_pixels == np.sum(np.isfinite(variance) & (variance > 0))


@seeded
@given(scenes())
def test_a_clear_target_is_the_first_row_and_one_row(scene):
    image, place = scene
    (apart,) = distances(dt.detect(image), [place])
    assert apart[0] < 0.5 and (apart[1:] > 6).all()


@seeded
@given(scenes(), st.integers(-12, 12), st.floats(1, 10), st.floats(-1000, 1000))
def test_gain_and_offset_change_only_the_units(scene, power, digits, offset):
    (image, place), gain = scene, digits * 10.0**power
    before, after = (nearest(dt.detect(x), [place]) for x in (image, gain * (image + offset)))
    assert_allclose(positions(after), positions(before), atol=0.02)
    assert_allclose(after["score"], before["score"], rtol=0.02)
    assert_allclose(after["flux"], gain * before["flux"], rtol=0.02)


@seeded
@given(scenes())
def test_dark_is_bright_in_the_negative(scene):
    image, _ = scene
    bright, dark = dt.detect(image, pfa=1e-4), dt.detect(-image, pfa=1e-4, polarity="dark")
    assert_allclose(positions(dark), positions(bright), atol=1e-3)
    assert_allclose(dark["score"], bright["score"], rtol=1e-3)
    assert_allclose(dark["amplitude"], -bright["amplitude"], rtol=1e-3)


@seeded
@given(scenes(), st.sampled_from(["i2", "u2", ">i4", "u8", "f4", ">f8"]), st.integers(1, 8))
def test_type_layout_and_threads_do_not_matter(scene, dtype, threads):
    counts = (1000 + 8 * scene[0]).round()
    backwards = np.asfortranarray(counts[::-1, ::-1].astype(dtype))[::-1, ::-1]
    assert_array_equal(
        dt.detect(backwards, pfa=1e-4, threads=threads), dt.detect(counts, pfa=1e-4, threads=1)
    )


@seeded
@given(scenes(), SEEDS, st.floats(0, 0.5), st.floats())
def test_all_ways_to_hide_pixels_are_one_whatever_lies_beneath(scene, seed, share, beneath):
    image, _ = scene
    mask = np.random.default_rng(seed).random(image.shape) < share
    expected = dt.detect(np.where(mask, np.nan, image), pfa=1e-4)
    covered = np.where(mask, beneath, image)
    assert_array_equal(dt.detect(covered, mask=mask, pfa=1e-4), expected)
    assert_array_equal(dt.detect(np.ma.array(covered, mask=mask), pfa=1e-4), expected)


@seeded
@given(scenes(), st.floats(3, 12))
def test_a_stricter_rate_keeps_the_rows_that_score_as_much(scene, score):
    image, _ = scene
    loose, strict = dt.detect(image, pfa=1e-3), dt.detect(image, pfa=10**-score)
    kept = loose[loose["score"] >= score]
    assert_allclose(strict["score"], kept["score"], rtol=1e-4)
    assert_allclose(positions(strict), positions(kept), atol=0.1)


@seeded
@given(scenes(), POLARITIES)
def test_a_still_is_the_first_frame_of_a_stream(scene, polarity):
    image, _ = scene
    still, first = dt.detect(image, polarity=polarity), dt.Detector(polarity=polarity).push(image)
    columns = ["row", "col", "score", "amplitude", "flux", "size", "flags"]
    assert first[columns].tolist() == still[columns].tolist()
