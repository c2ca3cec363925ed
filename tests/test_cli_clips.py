"""`detect` and `evaluate` on clips, volumes, cubes, FITS files and pipes."""

import csv
import json
import os
import shutil
import signal
import time
from pathlib import Path
from unittest import mock

import av
import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits

import dimtarget as dt
from command_line import command_line, start
from dimtarget import batch
from dimtarget.batch import _search
from dimtarget.batch._reading import Reading

SHAPE = (96, 128)
FIXTURES = Path(__file__).parent / "fixtures"


def spot(place, peak, shape=SHAPE, sigma=1):
    distances = sum((axis - centre) ** 2 for axis, centre in zip(np.indices(shape), place, strict=True))
    return peak * np.exp(-distances / (2 * sigma**2))


def noise(shape=SHAPE, seed=0):
    return np.random.default_rng(seed).normal(100, 3, shape)


def mover(ticks):
    return np.stack([noise(seed=t) + spot((40, 20 + 2 * t), 60) for t in ticks]).round().astype(np.uint8)


def write_video(name, ticks):
    with av.open(name, "w") as container:
        stream = container.add_stream("ffv1", 25, height=SHAPE[0], width=SHAPE[1], pix_fmt="gray")
        for tick, pixels in zip(ticks, mover(ticks), strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, format="gray")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def read(name):
    (table,) = dt.io.read_detections(name).values()
    return table


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", CLIP)
    Path("frames").mkdir()
    for number, pixels in enumerate(CLIP):
        Path(f"frames/{number}.png").write_bytes(imagecodecs.png_encode(pixels))
    return command_line(capsys)


CLIP = mover(range(20))


@pytest.mark.parametrize("line", ["clip.npy", "frames --clip", "clip.npy --workers 1"])
def test_a_clip_gives_the_rows_of_the_library(cli, line):
    assert cli(f"detect {line} -o found.csv").status == 0
    np.testing.assert_array_equal(read("found.csv"), dt.detect(CLIP))
    assert dt.io.read_metadata("found.csv").options["pfa"] == 1e-6
    assert not list(Path().glob("*.journal*"))


@pytest.mark.parametrize("line", ["frames", "clip.npy --stills"])
def test_stills_have_no_tracks(cli, line):
    assert [row["track"] for row in cli(f"detect {line} --pfa 1e-9").rows] == ["-1"] * 20


def test_video_supplies_the_time_of_dropped_frames(cli):
    ticks = [*range(10), *range(14, 24)]
    write_video("gaps.mkv", ticks)
    assert cli("detect gaps.mkv -o found.jsonl --tracks tracks.jsonl").status == 0
    np.testing.assert_allclose(read("found.jsonl")["time"], np.divide(ticks, 25))
    (track,) = map(json.loads, Path("tracks.jsonl").read_text().splitlines())
    assert (track["count"], track["col_velocity"]) == (20, pytest.approx(2, abs=0.02))


def test_mot_text(cli):
    lines = cli("detect clip.npy --format mot").out.splitlines()
    assert [line.split(",")[:2] for line in lines] == [[str(frame), "1"] for frame in range(1, 21)]


@pytest.mark.parametrize("options", ["", "--workers 1"])
def test_a_truncated_video_keeps_its_rows(cli, options):
    write_video("cut.mkv", range(30))
    os.truncate("cut.mkv", Path("cut.mkv").stat().st_size // 2)
    run = cli(f"detect cut.mkv clip.npy -o found.csv {options}")
    assert run.status == 1 and "cut.mkv: cannot be read: the video is cut short" in run.err
    tables = dt.io.read_detections("found.csv")
    assert 10 < len(tables["cut.mkv"]) < 16 and len(tables["clip.npy"]) == 20


def test_a_frame_of_another_shape_ends_only_its_clip(cli):
    Path("frames/5.png").write_bytes(imagecodecs.png_encode(CLIP[5, :50]))
    run = cli("detect frames clip.npy --clip")
    assert run.status == 1 and "this frame is 50 x 128" in run.err
    assert [place[:2] for place in run.places] == [("frames", n) for n in range(5)] + [
        ("clip.npy", n) for n in range(20)
    ]


@pytest.mark.parametrize("path", ["clip.npy", "frames"])
def test_the_next_frame_is_decoded_during_detection(cli, path):
    decoded, overlapped = [], []
    frames, layout = Reading.frames, _search._layout

    def watched_frames(*arguments):
        for item in frames(*arguments):
            decoded.append(item)
            yield item

    def wait_for_the_next(*arguments):
        wait_for(lambda: len(decoded) >= min(len(overlapped) + 2, 20))
        overlapped.append(True)
        return layout(*arguments)

    with (
        mock.patch.object(Reading, "frames", watched_frames),
        mock.patch.object(_search, "_layout", wait_for_the_next),
    ):
        assert cli(f"detect {path}").status == 0
    assert len(overlapped) == 20


@pytest.mark.parametrize("options", ["", "--workers 1 --chunk 10"])
def test_video_and_report(cli, options):
    assert cli(f"detect clip.npy --video marked.mp4 --report page.html {options}").status == 0
    marked = np.stack(list(dt.io.frames("marked.mp4"))).astype(int)
    zoom = marked.shape[2] // SHAPE[1]
    red, _, blue = marked[-1, 39 * zoom : 42 * zoom, 24 * zoom : 45 * zoom].T
    assert len(marked) == 20 and (red - blue > 30).any(axis=1).mean() > 0.9  # the trail
    assert '"frames":20' in Path("page.html").read_text()


def test_classifier(cli):
    model = FIXTURES / "tracks-v1.dtm"
    expected = dt.groups.classify_tracks(dt.detect(CLIP), dt.load(model))
    with mock.patch.object(dt.plot.Marker, "draw", autospec=True, side_effect=dt.plot.Marker.draw) as draw:
        run = cli(f"detect clip.npy --classifier {model} --tracks t.jsonl --video v.mp4 --report r.html")
    track, name = json.loads(Path("t.jsonl").read_text()), expected.tracks["class"][0]
    assert (track["class"], track["group"]) == (name, 0)
    assert track["probability"] == pytest.approx(expected.tracks["probability"][0])
    assert [call.kwargs["labels"][0].startswith(name) for call in draw.call_args_list] == [True] * 20
    assert expected.descriptions[0] in run.err and f'"{name}"' in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (
            "--predictor PerSegment:radius=2,centred=False",
            {"predictor": dt.predictors.PerSegment(radius=2, centred=False)},
        ),
        (f"--predictor {FIXTURES / 'tree-v1.dtm'}", {"predictor": dt.load(FIXTURES / "tree-v1.dtm")}),
        ("--threshold Windowed:tail=student", {"threshold": dt.thresholds.Windowed(tail="student")}),
        (
            "--predictor Uniform --adapt-weights",
            {"predictor": dt.predictors.Uniform(), "adapt_weights": True},
        ),
        ("--template shape.npy --pfa 0.02", {"template": spot((3, 3), 1, (7, 7)), "pfa": 0.02}),
        ("--verifier infrared --threshold clutter", {"verifier": "infrared", "threshold": "clutter"}),
        ("--verifier own.dtm --threshold clutter", {"verifier": "infrared", "threshold": "clutter"}),
        ("--moving-only", {"moving_only": True}),
    ],
)
def test_named_stages_and_arrays(cli, line, options):
    np.save("shape.npy", spot((3, 3), 1, (7, 7)))
    shutil.copy(Path(dt.__file__).parent / "models" / "infrared.dtm", "own.dtm")
    assert cli(f"detect clip.npy -o found.csv {line}").status == 0
    np.testing.assert_array_equal(read("found.csv"), dt.detect(CLIP, **options))


def test_a_cube_with_a_known_spectrum(cli):
    spectrum = np.array([1.5, 0, -1, 2, 0.5])
    cube = noise((5, *SHAPE)) + spectrum[:, None, None] * spot((30, 70), 20)
    np.save("cube.npy", cube)
    Path("spectrum.csv").write_bytes("\ufeff1.5\r\n0\r\n\r\n\N{MINUS SIGN}1\r\n2\r\n0.5\r\n".encode())
    cli("detect cube.npy --channel-axis 0 --spectrum spectrum.csv -o found.csv")
    np.testing.assert_array_equal(read("found.csv"), dt.detect(cube, channel_axis=0, spectrum=spectrum))
    assert read("found.csv")["col"].round().tolist() == [70]
    cli("detect cube.npy --channel-axis 0 --grey -o grey.csv")
    assert read("grey.csv")["flux"] == pytest.approx(dt.detect(cube.mean(axis=0))["flux"], rel=1e-4)


def test_volumes(cli):
    shape = (16, 40, 48)
    volumes = np.float32([noise(shape, t) + spot((6, 20, 10 + t), 60, shape) for t in range(3)])
    np.save("4d.npy", volumes)
    np.save("flat.npy", np.concatenate(volumes))
    tifffile.imwrite("hyperstack.tif", volumes, imagej=True, metadata={"axes": "TZYX"})
    Path("times").mkdir()
    for number, volume in enumerate(volumes):
        np.save(f"times/{number}.npy", volume)
    for line in (
        "4d.npy --volume",
        "flat.npy --planes 16",
        "hyperstack.tif --volume",
        "times --volume --clip",
    ):
        assert cli(f"detect {line} -o found.csv").status == 0
        np.testing.assert_array_equal(read("found.csv"), dt.detect(volumes, spatial_dims=3))
    (row,) = cli("detect times/0.npy --volume --pictures marked").rows
    assert (round(float(row["plane"])), row["track"]) == (6, "-1") and Path("marked/0-marked.png").exists()
    assert "has only 8 of 20 planes" in cli("detect flat.npy --planes 20").err


def test_sky_coordinates_where_the_header_has_them(cli):
    header = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 30, "CRPIX1": 71, "CRPIX2": 31}
    header |= {"CRVAL2": -10, "CDELT1": -1e-3, "CDELT2": 1e-3}
    image = noise() + spot((30, 70), 90)
    fits.writeto("plain.fits", image)
    fits.writeto("sky.fits", image, fits.Header(header))
    plain, sky = cli("detect plain.fits sky.fits").rows
    assert (float(sky["ra"]), float(sky["dec"])) == pytest.approx((30, -10), abs=1e-4)
    assert not np.isfinite(float(plain["ra"]))
    assert "ra" not in cli("detect plain.fits").rows[0]


def write_weighted(image, variance):
    parts = [fits.ImageHDU(variance, name="VAR"), fits.ImageHDU(image, name="SCI")]
    fits.HDUList([fits.PrimaryHDU(), *parts]).writeto("field.fits")
    return "detect field.fits --extension SCI -o found.csv"


def test_a_variance_map_weights_the_search(cli):
    rng, shape = np.random.default_rng(0), (256, 256)
    deviation = np.where(rng.random(shape) < 0.03, 100.0, 5.0)
    places = [(row, col) for row in range(30, 250, 40) for col in range(30, 250, 40)]
    image = 1000 + sum(spot(place, 35, shape, 1.2) for place in places) + rng.normal(0, deviation)
    line, boxes = write_weighted(image, deviation**2), [(*place, 1, 1) for place in places]
    cli(line)
    plain = dt.evaluate([read("found.csv")], [boxes])
    cli(f"{line} --variance VAR")
    weighted = dt.evaluate([found := read("found.csv")], [boxes])
    assert weighted.hits >= 34 > plain.hits and weighted.false <= 1
    assert np.median(found["amplitude"]) == pytest.approx(35, rel=0.1)
    assert np.median(found["flux"]) == pytest.approx(35 * 2 * np.pi * 1.2**2, rel=0.15)


def test_a_stars_own_photon_noise_does_not_bias_its_flux(cli):
    expected = 100 + spot((30, 70), 20_000, sigma=1.5)
    cli(write_weighted(np.random.default_rng(0).poisson(expected), expected) + " --variance 1")
    (star,) = read("found.csv")
    assert (star["amplitude"], star["flux"]) == pytest.approx((20_000, (expected - 100).sum()), rel=0.05)


def test_an_envi_cube_is_never_written_over(cli):
    from spectral.io import envi

    envi.save_image("cube.hdr", noise((*SHAPE, 5)), ext=".dat")
    assert "is an input" in cli("detect cube.hdr -o cube.dat").err


def test_evaluate_clips(cli):
    Path("truth").mkdir()
    boxes = "frame,row,col,height,width\n" + "".join(f"{t},40,{20 + 2 * t},3,3\n" for t in range(20))
    for name in ("clip", "frames"):
        Path(f"truth/{name}.csv").write_text(boxes)
    Path("any-name.csv").write_text(boxes)
    assert "(40 of 40 targets)" in cli("evaluate clip.npy frames --clip --truth truth").out
    assert "(15 of 15 targets)" in cli("evaluate clip.npy --truth truth --skip 5").out
    direct = cli("evaluate frames --clip --truth any-name.csv")
    cli("detect frames --clip --pfa 1e-4 -o found.jsonl")
    assert "(20 of 20 targets)" in direct.out
    assert cli("evaluate found.jsonl frames --clip --truth any-name.csv") == direct
    assert "is an input" in cli("evaluate clip.npy --truth truth --curve truth/clip.csv").err


RAW = f"detect - --shape {SHAPE[0]} {SHAPE[1]} --dtype >u2"


def test_raw_frames_are_answered_one_by_one(cli):
    with start(f"{RAW} --format jsonl") as process:
        for number, pixels in enumerate(CLIP[:3]):
            process.stdin.write(pixels.astype(">u2").tobytes())
            process.stdin.flush()
            row = json.loads(process.stdout.readline())
            assert (row["frame"], round(row["col"]), row["track"]) == (number, 20 + 2 * number, 0)
        _, errors = process.communicate(b"half a frame")
    assert process.returncode == 1 and b"ends 12 bytes into frame 3" in errors


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def lines_written():
    drafts = [path.read_bytes() for path in Path().glob(".*.part")]
    return max((draft.count(b"\n") for draft in drafts if draft.startswith(b"image,")), default=0)


def feed(process):
    """The clip, and a part of a further frame."""
    process.stdin.write(CLIP.astype(">u2").tobytes() + bytes(100))
    process.stdin.flush()
    wait_for(lambda: lines_written() == 21)


def before_the_tracks_are_written(code):
    """Python that makes the last step of a run say so, and run `code`."""
    return (
        "import os, signal, time, dimtarget.batch._outputs as o; table = o.track_table\n"
        f"def slow(found, **times):\n    if len(found): print(flush=True); {code}\n"
        "    return table(found, **times)\no.track_table = slow"
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_live_stream_and_its_outputs_get_their_time(cli, stop):
    setup = "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n" + before_the_tracks_are_written("time.sleep(1)")
    with start(
        f"{RAW} -o found.csv --tracks tracks.csv --video v.mp4 --report r.html", setup=setup
    ) as process:
        feed(process)
        os.killpg(process.pid, stop)
        assert process.wait(60) == 128 + stop
        assert b"error" not in process.stderr.read()
    assert len(read("found.csv")) == 20 and len(Path("tracks.csv").read_text().splitlines()) == 2
    assert len(list(dt.io.frames("v.mp4"))) == 20 and '"frames":20' in Path("r.html").read_text()
    assert not [*Path().glob(".*"), *Path().glob("*.partial")]


def test_a_signal_just_after_the_end_of_the_stream_loses_nothing(cli):
    """Ctrl-C also ends the program that feeds the pipe, which may be the quicker."""
    setup = before_the_tracks_are_written("os.kill(os.getpid(), signal.SIGINT)")
    with start(f"{RAW} -o found.csv --tracks tracks.csv", setup=setup) as process:
        process.communicate(CLIP.astype(">u2").tobytes())
    assert process.returncode == 130
    assert len(read("found.csv")) == 20 and len(Path("tracks.csv").read_text().splitlines()) == 2


def test_a_live_run_finishes_its_files_when_the_reader_of_its_rows_is_gone(cli):
    with start(f"{RAW} --tracks tracks.csv --format jsonl") as process:
        for pixels in CLIP[:3]:
            process.stdin.write(pixels.astype(">u2").tobytes())
            process.stdin.flush()
            process.stdout.readline()
        process.stdout.close()
        process.stdin.write(CLIP[3].astype(">u2").tobytes())
        process.stdin.flush()
        assert process.wait(60) == 141
    assert [row["count"] for row in csv.DictReader(Path("tracks.csv").read_text().splitlines())] == ["3"]


def test_further_signals_end_a_live_run_that_is_stuck(cli):
    setup = before_the_tracks_are_written("time.sleep(600)")
    with start(f"{RAW} -o found.csv --tracks tracks.csv", setup=setup) as process:
        try:
            feed(process)
            wait_for(lambda: process.send_signal(signal.SIGINT) or process.poll() == 130)
        finally:
            process.kill()
    assert len(read("found.csv.partial")) == 20 and not list(Path().glob(".*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gets_through_native_code(cli, stop):
    stuck = "import dimtarget as dt, hashlib; push = dt.Detector.push; left = iter(range(5))\n"
    stuck += "dt.Detector.push = lambda *a, **k: push(*a, **k) if next(left, 9) < 9 else "
    stuck += "print(flush=True) or hashlib.pbkdf2_hmac('sha512', b'', b'', 10**9)"
    with start("detect clip.npy -o found.csv", setup=stuck) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            os.killpg(process.pid, stop)
            assert process.wait(10) == 128 + stop
        finally:
            process.kill()
    assert len(read("found.csv.partial")) == 5 and not lines_written() and not Path("found.csv").exists()


@pytest.mark.parametrize(
    ("workers", "stop"),
    [("", signal.SIGINT), ("--workers 2", signal.SIGINT), ("--workers 2", signal.SIGTERM)],
)
def test_the_same_command_resumes_after_a_signal(cli, workers, stop):
    for number in range(10):
        np.save(f"clip{number}.npy", np.tile(CLIP, (2, 1, 1)))
    line = "detect " + " ".join(f"clip{number}.npy" for number in range(10))
    Path("found.csv").write_text("earlier")
    with start(f"{line} -o found.csv {workers}") as process:
        wait_for(lambda: lines_written() > 100)
        os.killpg(process.pid, stop)
        _, errors = process.communicate(timeout=10)  # the pipes close when the workers are gone too
    assert (
        process.returncode == 128 + stop
        and b"the same command resumes" in errors
        and b"Traceback" not in errors
    )
    assert Path("found.csv").read_text() == "earlier" and "clip1.npy" in dt.io.read_detections(
        "found.csv.partial"
    )

    with mock.patch.object(batch._search, "Detector", wraps=dt.Detector) as detector:
        assert cli(f"{line} -o found.csv").status == 0
    assert detector.call_count <= 9
    assert Path("found.csv").read_text() == cli(line).out
    assert {path.name for path in Path().glob("found*")} == {"found.csv", "found.csv.meta.json"}


@pytest.mark.parametrize(
    ("line", "culprit"),
    [
        ("clip.npy --clip -o found.csv", "found.csv"),
        ("frames -o found.csv", "found.csv"),
        ("clip.npy --clip --video v.mp4", "v.mp4"),
    ],
)
def test_a_full_disk_leaves_earlier_files_whole(cli, line, culprit):
    Path(culprit).write_text("earlier")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    with start(f"detect {line}", setup=limit) as process:
        _, errors = process.communicate()
    (message,) = errors.decode().splitlines()
    assert process.returncode == 1 and message.startswith("dimtarget: error: ") and culprit in message
    assert Path(culprit).read_text() == "earlier" and not list(Path().glob(".*.part"))


def test_a_users_file_under_the_name_for_partial_rows_stays(cli):
    def stop_at_frame_5(_, result):
        if result.number == 5:
            raise KeyboardInterrupt

    Path("found.csv.partial").write_text("my notes")
    with pytest.raises(KeyboardInterrupt):
        batch.write_outputs(batch.Job("clip.npy"), "found.csv", watch=stop_at_frame_5)
    assert len(read("found.csv.2.partial")) == 6
    assert cli("detect clip.npy -o found.csv").status == 0
    assert [(path.name, path.read_text()) for path in Path().glob("*.partial")] == [
        ("found.csv.partial", "my notes")
    ]


@pytest.mark.parametrize(
    ("line", "side_file"),
    [
        ("detect frames -o found.csv", "found.csv.journal"),
        ("detect frames -o found.csv", "found.csv.meta.json"),
        ("simulate clip.npy --shape 64 64", "clip.csv"),
    ],
)
def test_a_side_file_never_replaces_one_of_the_users(cli, line, side_file):
    Path(side_file).write_text(mine := "frame,row,col,height,width\n0,1,2,3,4\n")
    run = cli(line)
    assert run.status == 1 and side_file in run.err
    assert Path(side_file).read_text() == mine and np.array_equal(np.load("clip.npy"), CLIP)


def test_simulate_replaces_its_own_truth_and_one_that_is_named(cli):
    assert cli("simulate a.npy --shape 64 64 --frames 1").status == 0
    assert cli("simulate a.npy --shape 64 64 --frames 2").status == 0
    assert list(dt.io.read_truth("a.csv")) == [("a", 0), ("a", 1)]
    assert "not the truth of a.tif" in cli("simulate a.tif --shape 64 64").err
    assert cli("simulate a.tif --shape 64 64 --truth a.csv").status == 0
    assert list(dt.io.read_truth("a.csv")) == [("a", 0)]
