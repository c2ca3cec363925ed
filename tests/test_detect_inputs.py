"""Arrays as users bring them."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import dimtarget as dt
from planting import assert_exactly, correlated, grid, hits, noise, plant, positions

SPOTS = [(30.3, 150.6), (101.0, 42.5), (140.7, 120.2)]
COUNTS = np.round(40 + 2 * plant(noise(), SPOTS))
CLUTTER = plant(noise() + 6 * correlated((160, 200), 0.95, 1) ** 3, SPOTS, 150)


@pytest.mark.parametrize("dtype", [*"bBhHiIlLqQefdg", ">i2", ">u4", ">f4", ">f8"])
def test_equal_values_give_equal_tables(dtype):
    found = dt.detect(COUNTS.astype(dtype))
    assert_exactly(found, SPOTS)
    np.testing.assert_array_equal(found, dt.detect(COUNTS))


@pytest.mark.parametrize("dtype", [complex, object, str, "datetime64[s]"])
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match="integers or floats"):
        dt.detect(np.zeros((9, 9), int).astype(dtype))


def test_any_memory_layout(tmp_path):
    image = COUNTS.astype(np.float32)
    np.save(tmp_path / "image.npy", image)
    wider = np.zeros((160, 401), np.float32)
    wider[:, 1::2] = image
    unaligned = np.frombuffer(b"x" + image.tobytes(), np.float32, offset=1).reshape(image.shape)
    mapped = np.load(tmp_path / "image.npy", mmap_mode="r")
    for view in (
        np.asfortranarray(image),
        image[::-1, ::-1].copy()[::-1, ::-1],
        wider[:, 1::2],
        unaligned,
        mapped,
    ):
        np.testing.assert_array_equal(dt.detect(view), dt.detect(image))
        np.testing.assert_array_equal(view, COUNTS)


@pytest.mark.parametrize("bands", [3, 4])
def test_colour_is_not_taken_for_frames(bands):
    with pytest.raises(ValueError, match="channel_axis"):
        dt.detect(np.zeros((20, 20, bands)))
    assert set(dt.detect(np.stack([plant(noise(seed=i), SPOTS) for i in range(bands)]))["frame"]) == set(
        range(bands)
    )


def test_three_counts_on_a_level_of_60000():
    image = np.round(plant(60_000 + 0.3 * noise(), [(70, 90)], 3)).astype(np.uint16)
    assert_exactly(dt.detect(image), [(70, 90)])


@pytest.mark.parametrize("image", [COUNTS, CLUTTER], ids=["noise", "clutter"])
@pytest.mark.parametrize(
    ("gain", "offset"), [(1e-12, 0), (1e-12, 1e-6), (0.37, -1e4), (1e12, 3e15), (1e200, 0)]
)
def test_gain_and_offset_change_nothing(image, gain, offset):
    plain, scaled = dt.detect(image), dt.detect(gain * image + offset)
    assert hits(plain, SPOTS).all()
    np.testing.assert_allclose(positions(scaled), positions(plain), atol=1e-3)
    np.testing.assert_allclose(scaled["score"], plain["score"], rtol=1e-3)
    np.testing.assert_allclose(scaled["amplitude"], gain * plain["amplitude"], rtol=1e-3)


@pytest.mark.parametrize("image", [COUNTS.astype(np.uint8), CLUTTER], ids=["unsigned", "clutter"])
def test_dark_is_bright_on_the_negative(image):
    bright, dark = dt.detect(image), dt.detect(255 - image, polarity="dark")
    np.testing.assert_allclose(positions(dark), positions(bright), atol=1e-3)
    np.testing.assert_allclose(dark["score"], bright["score"], rtol=1e-3)
    np.testing.assert_allclose(dark["flux"], -bright["flux"], rtol=1e-3)


@pytest.mark.parametrize("peak", [15, 3000])
def test_both_polarities(peak):
    found = dt.detect(plant(noise(), SPOTS, [peak, -peak, peak]), polarity="both")
    assert_exactly(found, SPOTS)
    assert sorted(np.sign(found["amplitude"])) == [-1, 1, 1]


def test_every_way_to_ignore_pixels_is_the_same():
    ignored = noise(seed=5) > 2
    ignored[90:112, 30:60] = True
    found = dt.detect(COUNTS, mask=ignored)
    assert_exactly(found, [SPOTS[0], SPOTS[2]])
    for filler in (np.nan, np.inf, -np.inf):
        np.testing.assert_array_equal(dt.detect(np.where(ignored, filler, COUNTS)), found)
    np.testing.assert_array_equal(dt.detect(np.ma.masked_array(COUNTS, ignored)), found)
    np.testing.assert_array_equal(dt.detect(np.where(ignored, 1e30, COUNTS), mask=255 * ignored), found)
    with pytest.raises(ValueError, match=r"mask's shape is \(200, 160\)"):
        dt.detect(COUNTS, mask=ignored.T)


def test_a_target_with_a_missing_centre_is_found_and_flagged():
    image = plant(noise(), [(50, 60)], 40, 1.2)
    image[50, 60] = np.nan
    (row,) = dt.detect(image)
    assert row["flags"] == dt.Flag.MASKED
    assert row["amplitude"] == pytest.approx(40, rel=0.1)


@pytest.mark.parametrize("value", [1e4, 3e38, -1e4, -1e30])
@pytest.mark.parametrize("image", [plant(noise(), SPOTS, 7), CLUTTER], ids=["noise", "clutter"])
def test_one_extreme_pixel_leaves_distant_targets(image, value):
    spoiled = image.astype(np.float32)
    spoiled[70, 100] = value
    found = dt.detect(spoiled)
    assert hits(found, SPOTS).all()
    assert hits(found, [(70, 100)])[0] == (value > 0)
    assert len(found) <= len(dt.detect(image)) + 1


@pytest.mark.parametrize(("sigma", "peak"), [(0.9, 400), (2, 300), (4, 2000)])
def test_a_clipped_target_is_one_flagged_row(sigma, peak):
    image = plant(plant(50 + 2 * noise(), [(80.3, 90.6)], peak, sigma), [(20, 20)], 60)
    found = dt.detect(np.clip(image, 0, 255).astype(np.uint8))
    assert_exactly(found, [(80.3, 90.6), (20, 20)])
    assert {(round(row["row"]), row["flags"]) for row in found} == {(80, dt.Flag.SATURATED), (20, 0)}


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (np.full((40, 50), 7), "constant"),
        (np.full((40, 50), np.nan), "masked or not finite"),
        (np.ma.masked_all((40, 50)), "masked or not finite"),
        (noise((40, 50)), "no peak"),
        (np.zeros((0, 40, 50)), "no frames"),
    ],
)
def test_no_rows_come_with_columns_and_a_reason(image, reason):
    found, summary = dt.detect(image, return_summary=True)
    assert len(found) == 0 and found.dtype == dt.detect(COUNTS).dtype
    assert reason in summary.reason and reason in str(summary)


@pytest.mark.parametrize(
    "pattern",
    [
        lambda r, c: 3 * r + c,
        lambda r, c: c % 2,
        lambda r, c: (r + c) % 2,
        lambda r, c: np.sin(c / 5),
        lambda r, c: c > 70,
    ],
)
def test_frames_that_make_the_fit_singular(pattern):
    background = np.fromfunction(pattern, (160, 200)).astype(float)
    assert len(dt.detect(background)) == 0
    found = dt.detect(plant(background, [(60.2, 120.4)], 10))
    assert_exactly(found, [(60.2, 120.4)])
    assert np.isfinite(found["score"]).all()


@pytest.mark.parametrize(
    "spot", [(0, 0), (0, 77), (159, 199), (80, 0), (159, 31), (45, 199), (0, 199), (159, 0)]
)
@pytest.mark.parametrize("rho", [0, 0.9])
def test_targets_on_the_last_pixel(spot, rho):
    found = dt.detect(plant(noise() + 3 * rho * correlated((160, 200), rho, 1), [spot], 30))
    assert_exactly(found, [spot], within=0.6)
    assert found["flags"] == dt.Flag.EDGE


@pytest.mark.parametrize(
    "shape", [(1, 401), (401, 1), (2, 211), (211, 3), (5, 97), (13, 17), (31, 37), (67, 1031)]
)
def test_any_size(shape):
    spot = (shape[0] // 2, shape[1] // 2)
    assert_exactly(dt.detect(plant(noise(shape), [spot], 40)), [spot])


def test_the_smallest_frames():
    for shape in np.ndindex(6, 6):
        if 0 in shape:
            with pytest.raises(ValueError, match="at least 1 x 1"):
                dt.detect(np.zeros(shape))
        else:
            assert len(dt.detect(noise(shape), size=[2, 30], polarity="both")) == 0


def test_100000_targets_all_come_back():
    side = 317 * 12
    image = np.random.default_rng(0).standard_normal((side, side), np.float32)
    image += np.tile(plant(np.zeros((12, 12)), [(5.3, 6.1)], 30), (317, 317))
    on_target = np.abs(positions(dt.detect(image)) % 12 - (5.3, 6.1)).max(axis=1) < 0.3
    assert on_target.sum() == 317**2 > 100_000
    assert (~on_target).sum() < 30


def test_a_target_beyond_byte_2_to_the_31(tmp_path):
    image = np.lib.format.open_memmap(tmp_path / "sparse.npy", "w+", np.uint8, (64, 40_000_000))[:, :80]
    image[:] = plant(100 + 3 * noise((64, 80)), [(60, 50)], 90)
    assert 60 * image.strides[0] > 2**31
    assert_exactly(dt.detect(image), [(60, 50)])


@pytest.mark.parametrize("options", [{}, {"polarity": "both", "size": [2, 9]}, {"predictor": "smooth"}])
def test_threads_change_no_bit(options):
    image = plant(noise((300, 1100)) + correlated((300, 1100), 0.9, 1) ** 3, grid((300, 1100), 31), 25)
    image[noise(image.shape, 2) > 3] = np.nan
    tables = [dt.detect(image, pfa=1e-3, threads=n, **options) for n in (1, 2, 8)]
    assert len(tables[0]) > 300
    assert tables[0].tobytes() == tables[1].tobytes() == tables[2].tobytes()


def test_python_threads_get_the_serial_result():
    images = [plant(noise(seed=i), SPOTS) for i in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for found, image in zip(pool.map(dt.detect, images), images, strict=True):
            np.testing.assert_array_equal(found, dt.detect(image))


def test_the_gil_is_released():
    image, searching = noise((1500, 1500)), threading.Event()
    searched = []

    def search():
        searching.set()
        searched.append(dt.detect(image, pfa=1e-2, threads=1))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that only a release lets this thread run again
    try:
        worker = threading.Thread(target=search)
        worker.start()
        searching.wait()
        assert not searched
    finally:
        sys.setswitchinterval(interval)
        worker.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_threads():
    found = dt.detect(COUNTS, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(dt.detect, [COUNTS], {"threads": 2}).get(30), found)


def test_results_pickle_and_suit_pandas():
    found, summary = dt.detect(COUNTS, return_summary=True)
    assert pickle.loads(pickle.dumps(summary)) == summary
    columns = "frame row col score amplitude flux size position_error track flags"
    columns += " track_score pan_row pan_col length width angle"
    assert list(pd.DataFrame(pickle.loads(pickle.dumps(found)))) == columns.split()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"pfa": 0}, ValueError, "pfa must be above 0"),
        ({"pfa": np.nan}, ValueError, "pfa must be"),
        ({"pfa": "low"}, TypeError, "pfa cannot be 'low'"),
        ({"size": [2, -1]}, ValueError, "size must be above 0"),
        ({"size": 1000}, ValueError, "at most 256"),
        ({"size": 3, "template": np.ones((3, 3))}, ValueError, "not both"),
        ({"template": np.zeros((3, 3))}, ValueError, "all zero"),
        ({"template": np.ones((64, 3))}, ValueError, "at most 63"),
        ({"template": np.ones(3)}, ValueError, "template must be 2-D"),
        ({"polarity": "hot"}, ValueError, "'bright', 'dark', 'both'"),
        ({"threshold": 5}, ValueError, "threshold must be one of"),
        ({"threads": 0}, ValueError, "threads must be from 1"),
        ({"polarty": "dark"}, TypeError, "did you mean 'polarity'"),
        ({"moving_only": True}, ValueError, "needs a stream"),
        ({"channel_axis": 2}, ValueError, "channel_axis is 2"),
        ({"spatial_dims": 3}, ValueError, "neither a 3-D frame"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        dt.detect(COUNTS, **options)


def test_importing_loads_only_numpy():
    script = "import sys, numpy; old = set(sys.modules); import dimtarget; print(*(set(sys.modules) - old))"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {name.split(".")[0] for name in loaded.split()} - sys.stdlib_module_names <= {"dimtarget", "numpy"}
