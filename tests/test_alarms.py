"""Alarm lines, confirmed marks and the advice on polarity, from files and live frames."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from astropy.io import fits

import dimtarget as dt
from command_line import command_line, start
from dimtarget import batch
from dimtarget.batch._clips import join_clip
from dimtarget.plot._marks import CONFIRMED_COLOUR, DETECTION_COLOUR
from planting import correlated, noise, plant

SHAPE = (96, 160)
TIMED = "--frame-rate 20 --pfa 1e-8"
RAW = f"detect - --shape {SHAPE[0]} {SHAPE[1]} --dtype uint8"


def frames(count, seen=range(1000), amplitude=25):
    """A clear target at row 40 that moves a pixel a frame from col 20, or 20 pixels a second."""
    pictures = (plant(noise(SHAPE, n), [(40, 20 + n)] * (n in seen), amplitude, 1.2) for n in range(count))
    return np.stack([(120 + 3 * picture).round().astype(np.uint8) for picture in pictures])


CLIP = frames(30)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", CLIP)
    return command_line(capsys)


def events(text=None):
    lines = (Path("a.jsonl").read_text() if text is None else text).splitlines()
    return [json.loads(line, parse_constant=pytest.fail) for line in lines]


def outline(text=None):
    return [(x["event"], x["track"], x.get("reason")) for x in events(text)]


ONE_TRACK = [("confirmed", 0, None), ("ended", 0, "end")]


def test_the_lines_are_the_detectors_alarms_and_ends(cli):
    np.save("clip.npy", clip := frames(110, seen=range(5, 25)))
    detector, expected = dt.Detector(pfa=1e-8, alarms_per_hour=2), []
    for n, pixels in enumerate(clip):
        detector.push(pixels, time=n / 20)
        expected += [(n, track) for track in (*detector.ended, *detector.alarms)]
    run = cli(f"detect clip.npy {TIMED} --alarms-per-hour 2 --alarms a.jsonl")
    assert run.status == 0 and re.search(f"{len(expected) // 2} alarms?, with 2 false an hour", run.err)
    assert [x for x in outline() if x[1] == 0] == [("confirmed", 0, None), ("ended", 0, "lost")]
    for event, (n, track) in zip(events(), expected, strict=True):
        assert (event["format_version"], event["source"], event["class"]) == (1, "clip.npy", None)
        assert (event["frame"], event["time"], event["last_frame"]) == (n, n / 20, track["last_frame"])
        assert (event["row"], event["col"]) == pytest.approx((track["row"], track["col"]), abs=0.5)
        for name in ("track", "row_velocity", "col_velocity", "track_score"):
            assert event[name] == track[name]
    first, last = (event for event in events() if event["track"] == 0)
    assert first["frame"] <= 15 and last["col_velocity"] == pytest.approx(20, abs=2)


def test_the_usual_rate_is_used_and_recorded(cli):
    run = cli(f"detect clip.npy {TIMED} --camera fixed -o found.csv --alarms -")
    assert outline(run.out) == ONE_TRACK and "with 10 false an hour" in run.err
    options = dt.io.read_metadata("found.csv").options
    assert (options["alarms_per_hour"], options["camera"], options["frame_rate"]) == (10, "fixed", 20)
    assert options["clips"] == {"clip.npy": {"frames": 30, "valid_pixels": 96 * 160, "frame_rate": 20}}
    same = {"pfa": 1e-8, "alarms_per_hour": 10, "camera": "fixed"}
    found = dt.detect("clip.npy", frame_rate=20, **same)
    np.testing.assert_array_equal(dt.io.read_detections("found.csv")["clip.npy"], found)
    of_array = dt.detect(CLIP, times=np.arange(30) / 20, **same)
    assert found[list(of_array.dtype.names)].tolist() == of_array.tolist()
    assert found["flags"][-1] & dt.Flag.CONFIRMED


def test_a_video_has_its_own_times_unless_a_rate_is_given(cli):
    with dt.io.video_writer("clip.mp4", frame_rate=10) as video:
        for pixels in CLIP:
            video.write(np.dstack([pixels] * 3))
    for option, rate in ("", 10), ("--frame-rate 50", 50):
        assert cli(f"detect clip.mp4 --alarms a.jsonl {option}").status == 0
        (last,) = (
            x for x in events() if x["event"] == "ended" and abs(x["col"] - 49) + abs(x["row"] - 40) < 2
        )
        assert (last["time"], last["col_velocity"]) == (
            pytest.approx(29 / rate),
            pytest.approx(rate, rel=0.1),
        )


def test_a_folder_of_exposures_gives_sky_coordinates(cli):
    header = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 30, "CRPIX1": 50, "CRPIX2": 41}
    Path("night").mkdir()
    for n, pixels in enumerate(CLIP):
        fits.writeto(f"night/{n}.fits", pixels, fits.Header(header | {"CDELT1": 1e-3, "CDELT2": 1e-3}))
    assert cli(f"detect night --clip {TIMED} --alarms a.jsonl").status == 0
    assert outline() == ONE_TRACK
    assert (events()[1]["ra"], events()[1]["dec"]) == pytest.approx((30, 0), abs=3e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clip.npy", "give --frame-rate"),
        ("clip.npy --frame-rate 20 --stills", "need a clip, not stills"),
        ("still.npy clip.npy --frame-rate 20", "still.npy: alarms need a clip"),
        ("still.npy --tile 128", "tiles are for one large picture"),
        ("bad.npy --frame-rate 20", "cannot be read"),
        ("clip.npy --frame-rate 20 -o absent/found.csv", "does not exist"),
        ("clip.npy --frame-rate 20 -o a.jsonl", "a name of its own"),
        ("clip.npy --frame-rate 20 --spectrum a.jsonl", "is an input"),
    ],
)
def test_a_refused_run_leaves_an_earlier_file_and_makes_none(cli, line, message):
    np.save("still.npy", CLIP[0])
    Path("bad.npy").write_bytes(Path("clip.npy").read_bytes()[:200])
    Path("a.jsonl").write_text("1\n")
    run = cli(f"detect {line} --alarms a.jsonl")
    assert run.status == 1 and message in run.err and Path("a.jsonl").read_text() == "1\n"
    Path("a.jsonl").unlink()
    assert cli(f"detect {line} --alarms a.jsonl").status == 1 and not Path("a.jsonl").exists()


def test_bad_places_and_rates_are_named(cli):
    assert "cannot share a stream" in cli(f"detect clip.npy {TIMED} --alarms -").err
    assert "names an image" in cli(f"detect clip.npy {TIMED} --alarms a.png").err
    with pytest.raises(ValueError, match="frame_rate must be above 0"):
        batch.Job("clip.npy", frame_rate=0)
    with pytest.raises(ValueError, match="give --frame-rate"):
        dt.detect("clip.npy", alarms_per_hour=1)


def test_a_quiet_clip_empties_an_earlier_file(cli):
    np.save("clip.npy", frames(10, seen=()))
    Path("a.jsonl").write_text("earlier")
    assert "0 alarms" in cli(f"detect clip.npy {TIMED} --alarms a.jsonl").err
    assert events() == []


def test_a_line_is_there_before_the_next_frame_and_ctrl_c_ends_its_track(cli):
    told = []

    def stop_once_confirmed(_, result):
        if (result.found["flags"] & dt.Flag.CONFIRMED).any():
            assert [event["frame"] for event in events()] == [result.number]
            raise KeyboardInterrupt

    job = batch.Job("clip.npy", frame_rate=20, pfa=1e-8)
    with pytest.raises(KeyboardInterrupt):
        batch.write_outputs(job, "f.csv", alarms="a.jsonl", watch=stop_once_confirmed, on_alarm=told.append)
    assert outline() == [("confirmed", 0, None), ("ended", 0, "interrupted")] and told == events()


@pytest.mark.parametrize("options", ["", "--workers 1"])
def test_a_file_that_fails_ends_its_tracks(cli, options):
    Path("frames").mkdir()
    for n, pixels in enumerate(CLIP):
        np.save(f"frames/{n}.npy", pixels[:50] if n == 25 else pixels)
    assert cli(f"detect frames clip.npy --clip {TIMED} --alarms a.jsonl {options}").status == 1
    assert outline() == [("confirmed", 0, None), ("ended", 0, "failed"), *ONE_TRACK]
    assert [(x["source"], x["frame"]) for x in events()[1::2]] == [("frames", 24), ("clip.npy", 29)]


def test_live_frames_raise_an_alarm_while_the_pipe_is_open(cli):
    with start(f"{RAW} {TIMED} -o found.csv --alarms -") as process:
        process.stdin.write(CLIP.tobytes())
        process.stdin.flush()
        first = process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert outline((first + process.stdout.read()).decode()) == ONE_TRACK
        assert process.wait(60) == 130


def test_live_frames_need_a_rate(cli):
    with start(f"{RAW} --alarms a.jsonl") as process:
        _, errors = process.communicate(CLIP[0].tobytes())
    assert process.returncode == 1 and b"give --frame-rate" in errors and not Path("a.jsonl").exists()


def test_a_cut_clip_gives_each_track_once_with_its_pan_and_score(cli):
    """The camera pans a pixel a frame, and the target moves half a pixel a frame through the scene."""
    scene = 8 * correlated((96, 400), 0.9)
    clip = [plant(scene[:, n : n + 160] + noise(SHAPE, n), [(40, 140 - n / 2)], 150, 1.2) for n in range(170)]
    np.save("clip.npy", clip)
    options = {"frame_rate": 20, "pfa": 1e-8, "alarms_per_hour": 10}
    whole = dt.detect("clip.npy", **options)
    with ThreadPoolExecutor(1) as pool:
        batch.write_outputs(
            batch.Job("clip.npy", chunk=60, **options), "f.csv", alarms="a.jsonl", executor=pool
        )
    (cut,) = dt.io.read_detections("f.csv").values()
    assert outline() == ONE_TRACK and whole["pan_col"][-1] == pytest.approx(-169, abs=8)
    np.testing.assert_array_equal(cut[["frame", "track", "flags"]], whole[["frame", "track", "flags"]])
    np.testing.assert_allclose(cut["pan_col"], whole["pan_col"], atol=3)
    assert (np.diff(cut["track_score"]) >= 0).all()


def test_a_resumed_run_tells_each_track_once(cli):
    def stop(_, result):
        if result.number == 25:
            raise KeyboardInterrupt

    job = batch.Job("clip.npy", frame_rate=20, pfa=1e-8, chunk=10)
    with pytest.raises(KeyboardInterrupt):
        batch.write_outputs(job, "f.csv", alarms="a.jsonl", watch=stop)
    with mock.patch.object(batch._search, "Detector", wraps=dt.Detector) as detector:
        batch.write_outputs(job, "f.csv", alarms="a.jsonl")
    assert detector.call_count == 1 and outline() == ONE_TRACK


def result(number, rows=(), live=()):
    """Rows are (track, col, pan_col, track_score, flags)."""
    found = np.zeros(len(rows), dt.detect(np.zeros((9, 9))).dtype)
    for name, column in zip(
        ("track", "col", "pan_col", "track_score", "flags"), np.transpose(rows), strict=False
    ):
        found[name] = column
    tracks = np.array([(track,) for track in live], [("track", "i8")])
    return batch.FrameResult(number, number, 1, True, found, None, tracks=tracks)


def test_a_seam_carries_what_the_next_piece_has_not_seen():
    """Track 5 coasts over the seam. Track 6 has ended before it, so what is at its place is new."""
    first = [result(0, [(5, 10, 30, 12, 32), (6, 50, 0, 12, 32)], [5, 6]), result(1, live=[5])]
    second = [
        result(0, [(0, 50, 0, 6, 0), (1, 10, 0, 6, 0)], [0, 1]),
        result(1, live=[0, 1]),
        result(2, live=[0, 1]),
        result(3, [(1, 13, 2, 7, 0), (0, 50, 1, 7, 0)], [0, 1]),
    ]
    *_, coasting, last = join_clip([first, second])
    assert coasting.tracks["track"].tolist() == [0]
    assert last.found[["track", "pan_col", "track_score", "flags"]].tolist() == [
        (0, 32, 12, 32),
        (2, 1, 7, 0),
    ]


MODEL = Path(__file__).parent / "fixtures" / "tracks-v1.dtm"


@pytest.mark.parametrize("options", ["", "--workers 1"])
def test_alarms_carry_the_class_so_far(cli, options):
    detector, expected = dt.Detector(pfa=1e-8, alarms_per_hour=10, classifier=MODEL), []
    for n, pixels in enumerate(CLIP):
        detector.push(pixels, time=n / 20)
        expected += detector.alarms["class"].tolist()
    assert cli(f"detect clip.npy {TIMED} --alarms a.jsonl --classifier {MODEL} {options}").status == 0
    assert [event["class"] for event in events()] == [*expected, *detector.tracks["class"]]
    assert events()[1]["probability"] == detector.tracks["probability"][0]


def test_live_frames_are_drawn_with_the_class_so_far(cli):
    job = batch.Job.live((dt.io.Frame(x, index=n) for n, x in enumerate(CLIP)), frame_rate=20, pfa=1e-8)
    with mock.patch.object(dt.plot.Marker, "draw", autospec=True, side_effect=dt.plot.Marker.draw) as draw:
        batch.write_outputs(job, "f.csv", alarms="a.jsonl", video="v.mp4", classifier=dt.load(MODEL))
    first, *_, last = (call.kwargs["labels"] for call in draw.call_args_list)
    assert first == {} and last == {0: "{class} {probability:.0%}".format(**events()[1])}


def count_of(colour, picture):
    return (np.abs(np.asarray(picture, int) - colour).max(axis=-1) < 60).sum()


def test_a_confirmed_row_gets_a_box_and_its_id_however_weak():
    found = np.zeros(150, [("row", "f8"), ("col", "f8"), ("score", "f8"), ("track", "i8"), ("flags", "u4")])
    found["row"], found["col"], found["score"] = 20, 20, 9
    found[-1] = (70, 80, 1, 7, dt.Flag.CONFIRMED)
    with mock.patch.object(dt.plot._marks, "_lettering", wraps=dt.plot._marks._lettering) as lettering:
        picture = np.asarray(dt.plot.mark(CLIP[0], found, labels={7: "drone"}, zoom=1))
    lettering.assert_called_with("#7 drone", True)
    assert count_of(CONFIRMED_COLOUR, picture[50:]) > 100 and not count_of(DETECTION_COLOUR, picture[50:])
    assert count_of(DETECTION_COLOUR, picture[:50]) > 50 and not count_of(CONFIRMED_COLOUR, picture[:50])


@pytest.mark.parametrize(
    ("option", "is_confirmed"), [("", True), (f"{TIMED} --alarms-per-hour 1e-290", False)]
)
def test_the_video_confirms_at_the_given_rate_or_else_the_usual_one(cli, option, is_confirmed):
    run = cli(f"detect clip.npy --video v.mp4 {option}")
    *_, last = dt.io.frames("v.mp4")
    assert (count_of(CONFIRMED_COLOUR, last) > 100) == is_confirmed
    assert not any(int(row["flags"]) & dt.Flag.CONFIRMED for row in run.rows)


@pytest.mark.parametrize(
    "options", ["clip.npy", "clip.npy --stills", "clip.npy --workers 1", "still.npy --tile 128"]
)
def test_a_clear_target_of_the_other_sign_is_named(cli, options):
    np.save("clip.npy", 255 - CLIP)
    np.save("still.npy", 255 - CLIP[0])
    assert "a clear dark target and no bright one. Give --polarity dark" in cli(f"detect {options}").err


def test_polarity_is_left_alone_unless_only_the_other_sign_is_clear(cli):
    np.save("both.npy", plant(CLIP[0], [(70, 100)], -75, 1.2))
    np.save("noise.npy", frames(30, seen=()))
    np.save("brief.npy", frames(30, seen=[3], amplitude=-25))
    np.save("dead.npy", plant(noise(SHAPE), [(70, 100)], -75, 0.1))
    for line in ("clip.npy", "both.npy", "noise.npy", "brief.npy", "dead.npy", "clip.npy --polarity both"):
        assert "polarity" not in cli(f"detect {line}").err, line
    with mock.patch.object(batch._polarity, "search_array", wraps=batch._polarity.search_array) as search:
        assert "Give --polarity bright" in cli("detect clip.npy --polarity dark").err
    assert search.call_count == 8  # both signs, in frames 0, 3, 9 and 27
