"""`dt.detect` on a path or a source gives the rows of `dimtarget detect`."""

import subprocess
import sys
from pathlib import Path

import av
import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits

import dimtarget as dt
from command_line import command_line
from dimtarget import batch
from planting import assert_exactly, noise, plant

SHAPE = (96, 128)
TICKS = [0, 1, 2, 3, 6, 7, 8, 9]
SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 30, "CRPIX1": 91, "CRPIX2": 41}
SKY |= {"CDELT1": -1e-3, "CDELT2": 1e-3}


def picture(*places, seed=0, shape=SHAPE):
    return (100 + 3 * plant(noise(shape, seed), places, 30, sigma=1.2)).round().astype(np.uint8)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    with av.open("gaps.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, height=SHAPE[0], width=SHAPE[1], pix_fmt="gray")
        for tick in TICKS:
            np.save(f"frames/{tick}.npy", pixels := picture((40, 20 + 2 * tick), seed=tick))
            frame = av.VideoFrame.from_ndarray(pixels, format="gray")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))

    pair, left = picture((40, 20), (40, 90)), np.indices(SHAPE)[1] < 50
    Path("alpha.png").write_bytes(imagecodecs.png_encode(np.dstack([pair, np.uint8(255 * ~left)])))
    np.save("pair.npy", pair)
    np.save("left.npy", left)
    parts = [fits.ImageHDU(pair, fits.Header(SKY), "SCI"), fits.ImageHDU(9.0 * ~left, name="VAR")]
    fits.HDUList([fits.PrimaryHDU(), *parts]).writeto("sky.fits")
    volume = picture((6, 40, 90), shape=(14, *SHAPE))
    tifffile.imwrite("planes.tif", volume, imagej=True, metadata={"axes": "ZYX", "spacing": 0.3})
    return command_line(capsys)


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    for name in expected.dtype.names:
        np.testing.assert_array_equal(found[name], expected[name])


MOVER = [(40, 20 + 2 * tick) for tick in TICKS]


@pytest.mark.parametrize(
    ("line", "options", "places", "extra"),
    [
        ("gaps.mkv --false-per-frame 0.001", {"false_per_frame": 0.001}, MOVER, ("time",)),
        ("gaps.mkv --stills", {"clip": False}, MOVER, ("time",)),
        ("gaps.mkv --chunk 4", {"chunk": 4}, MOVER, ("time",)),
        ("frames --clip", {"clip": True}, MOVER, ()),
        ("alpha.png", {}, [(40, 90)], ()),
        ("pair.npy --mask left.npy", {"mask": "left.npy"}, [(40, 90)], ()),
        ("sky.fits --variance VAR", {"variance": "VAR"}, [(40, 90)], ("ra", "dec")),
        ("planes.tif", {}, [(6, 40, 90)], ()),
    ],
)
def test_a_path_gives_the_commands_rows(cli, line, options, places, extra):
    path = line.split()[0]
    assert cli(f"detect {line} -o found.csv").status == 0
    found = dt.detect(path, **options)
    assert_exactly(found, places)
    assert found.dtype.names[len(found.dtype) - len(extra) :] == extra
    assert_same(found, dt.io.read_detections("found.csv")[path])
    assert_same(found, batch.detect_files(Path(path), **options)[path])


@pytest.mark.parametrize(
    ("path", "options"),
    [("gaps.mkv", {}), ("alpha.png", {}), ("sky.fits", {"variance": "VAR"}), ("planes.tif", {})],
)
def test_a_source_gives_them_too_and_stays_open(cli, path, options):
    with dt.io.open_source(path, **options) as source:
        assert_same(dt.detect(source), dt.detect(path, **options))
        assert source.read().pixels.shape == SHAPE
        with pytest.raises(ValueError, match="open already"):
            dt.detect(source, extension=1)


def test_times_coordinates_and_the_summary(cli):
    found, summary = dt.detect("gaps.mkv", false_per_frame=0.001, return_summary=True)
    np.testing.assert_allclose(found["time"], np.divide(TICKS, 25))
    assert (summary.valid_pixels, summary.expected_false) == (8 * 96 * 128, pytest.approx(0.008))
    (row,) = dt.detect("sky.fits", variance="VAR")
    assert (row["ra"], row["dec"]) == pytest.approx((30, 0), abs=3e-4)


def test_a_folder_of_unrelated_files_names_them_and_has_every_column(cli):
    Path("mixed").mkdir()
    for name in ("alpha.png", "gaps.mkv", "planes.tif", "sky.fits"):
        Path(name).rename(f"mixed/{name}")
    assert cli("detect mixed -o found.csv --tracks tracks.csv --pictures marked").status == 0
    found, tables = dt.detect("mixed"), dt.io.read_detections("found.csv")
    assert found["image"].tolist() == [name for name, table in tables.items() for _ in table]
    for name, table in tables.items():
        for column in table.dtype.names:
            np.testing.assert_array_equal(found[column][found["image"] == name], table[column])
    having = {column: set(found["image"][np.isfinite(found[column])]) for column in ("plane", "time", "ra")}
    assert having == {"plane": {"mixed/planes.tif"}, "time": {"mixed/gaps.mkv"}, "ra": {"mixed/sky.fits"}}


@pytest.mark.parametrize("options", [{"clip": True}, {"clip": False}, {"spatial_dims": 2}])
def test_the_user_may_take_declared_planes_as_frames(cli, options):
    found = dt.detect("planes.tif", **options)
    assert "plane" not in found.dtype.names and 6 in found["frame"]


def test_declared_volumes_in_time_are_tracked(cli):
    volumes = np.array([picture((6, 40, 90), seed=seed, shape=(14, *SHAPE)) for seed in range(2)])
    tifffile.imwrite("times.ome.tif", volumes, metadata={"axes": "TZYX"})
    assert dt.detect("times.ome.tif", pfa=1e-9)[["frame", "track"]].tolist() == [(0, 0), (1, 0)]


def test_a_dead_band_is_left_out_of_the_mean_and_of_the_count(cli):
    cube = np.dstack([picture((40, 90), seed=seed) for seed in range(5)]).astype("f4")
    cube[..., 1] = cube[:10] = np.nan
    np.save("cube.npy", cube)
    for grey in (False, True):
        options = {"channel_axis": -1, "grey": grey, "false_per_frame": 0.001, "return_summary": True}
        found, summary = dt.detect("cube.npy", **options)
        assert_exactly(found, [(40, 90)])
        assert (summary.valid_pixels, summary.expected_false) == (86 * 128, pytest.approx(0.001))


def test_calibrating_on_files_equals_that_on_their_arrays(cli):
    Path("clean").mkdir()
    frames = [noise((400, 400), seed) for seed in range(4)]
    for number, frame in enumerate(frames):
        np.save(f"clean/{number}.npy", frame)
    calibration = dt.calibrate(frames)
    assert dt.calibrate("clean").to_bytes() == calibration.to_bytes()
    assert_same(
        dt.detect("pair.npy", calibrate="clean"), dt.detect(np.load("pair.npy"), threshold=calibration)
    )


def test_a_live_job_gives_the_rows_of_the_array(cli):
    clip = np.stack(list(dt.io.frames("frames")))
    job = batch.Job.live(dt.io.Frame(pixels, index=n) for n, pixels in enumerate(clip))
    assert batch.write_outputs(job, "live.csv") == []
    assert_same(dt.io.read_detections("live.csv")["stream"], dt.detect(clip))


@pytest.mark.parametrize(
    ("path", "options", "error", "message"),
    [
        ("absent.png", {}, FileNotFoundError, "absent.png"),
        ("cut.png", {}, dt.io.ReadError, "cut.png"),
        ("pair.npy", {"pfa": 1e-5, "false_per_frame": 1}, ValueError, "not both"),
        ("pair.npy", {"calibrate": "frames", "threshold": "clutter"}, ValueError, "not both"),
        ("pair.npy", {"times": [0]}, TypeError, "for arrays"),
        ("pair.npy", {"pfaa": 1e-5}, TypeError, "did you mean 'pfa'"),
        ("pair.npy", {"planes": 0}, ValueError, "at least 1"),
    ],
)
def test_bad_input_is_named(cli, path, options, error, message):
    Path("cut.png").write_bytes(Path("alpha.png").read_bytes()[:200])
    with pytest.raises(error, match=message):
        dt.detect(path, **options)


def test_an_array_is_searched_without_the_readers():
    code = "import sys, numpy, dimtarget; dimtarget.detect(numpy.eye(9)); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"dimtarget.io", "dimtarget.batch"} & set(modules.split())
