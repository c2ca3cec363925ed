"""False tracks an hour, time to alarm and ids a target, against answers worked by hand."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import dimtarget as dt
from command_line import command_line
from dimtarget import batch
from dimtarget.evaluation import AlarmEvaluation, evaluate_alarms
from planting import noise, plant

COLUMNS = [("frame", "i8"), *((x, "f8") for x in ("row", "col", "score", "time", "track_score"))]
COLUMNS += [("track", "i8"), ("flags", "u4")]


def track(number, frames, row, confirmed_from=99):
    """At 10 frames a second, 100 x 100 pixels and 3.6 alarms an hour, a track_score of 8 confirms."""
    sure = [n >= confirmed_from for n in frames]
    return [
        (n, row, 50, 7, n / 10, 8.1 if x else 7.9, number, 32 * x) for n, x in zip(frames, sure, strict=True)
    ]


# In 20 frames, A is at row 10 throughout, B at row 80 from frame 4, and C at row 45 is never confirmed.
TRUTH = [[(10, 50, 3, 3), (45, 50, 3, 3), *[(80, 50, 3, 3)] * (n >= 4)] for n in range(20)]
FOUND = np.array(
    [
        *track(0, range(8), 10, 2),  # A after 0.2 s
        *track(1, range(10, 20), 10, 12),  # A again, under a second id
        *track(2, range(6, 13), 80, 12),  # B after 0.8 s; exactly half of its rows are on B, so it is true
        *track(2, range(13, 20), 65, 12),
        *track(3, range(20), 45),
        *track(4, range(4), 30, 1),  # false, although it crosses B in frame 4
        *track(4, [4], 80, 1),
        *track(5, range(20), 95),  # off the targets, but never confirmed
    ],
    COLUMNS,
)


def assert_worked_answer(result):
    assert (result.seconds, result.false_tracks, result.false_per_hour) == (2, 1, 1800)
    assert result.delays.tolist() == pytest.approx([0.2, math.inf, 0.8]) and result.ids.tolist() == [2, 0, 1]
    assert (result.time_to_alarm, result.ids_per_target) == (pytest.approx(0.5), 1.5)
    assert (result.within(0.5), result.within(0.8), result.within(math.inf)) == (1, 2, 2)


@pytest.mark.parametrize("protocol", ["box", "centroid"])
@pytest.mark.parametrize("rule", [{}, {"alarms_per_hour": 3.6, "pixels": 10_000}])
def test_a_worked_clip(rule, protocol):
    assert_worked_answer(evaluate_alarms(FOUND, TRUTH, frame_rate=10, protocol=protocol, **rule))


def test_a_rate_overrides_the_flags_and_clips_add_up():
    strict, loose = (
        evaluate_alarms(FOUND, TRUTH, frame_rate=10, alarms_per_hour=x, pixels=1e4) for x in (2, 6)
    )
    assert strict.false_tracks == 0 and math.isnan(strict.time_to_alarm) and "0 of 3" in str(strict)
    assert loose.false_tracks == 2 and loose.delays.tolist() == pytest.approx([0.1, 0.1, 0.2])
    both = AlarmEvaluation.joined([strict, loose])
    assert (both.false_per_hour, both.ids.tolist()) == (1800, [0, 0, 0, 2, 1, 1])


def test_dropped_frames_lengthen_the_delay():
    times = np.arange(20) / 10 + (np.arange(20) >= 6)
    assert evaluate_alarms(FOUND, TRUTH, frame_rate=10, times=times).delays[2] == pytest.approx(1.8)


@pytest.mark.parametrize(
    ("places", "targets"),
    [({0: 10, 1: 50}, 1), ({0: 10, 1: 70}, 2), ({0: 10, 9: 10}, 1), ({0: 10, 12: 10}, 2), ({}, 0)],
)
def test_boxes_without_ids_are_joined_by_nearness(places, targets):
    truth = [[(places[n], 50, 3, 3)] if n in places else [] for n in range(13)]
    assert len(evaluate_alarms(FOUND[:0], truth, frame_rate=10).ids) == targets


@pytest.mark.parametrize(
    ("found", "options", "message"),
    [
        (FOUND, {"frame_rate": 0}, "frame_rate must be above 0"),
        (FOUND, {"alarms_per_hour": 1}, "needs pixels"),
        (FOUND, {"times": [0]}, "20 finite numbers"),
        (FOUND[["frame", "row", "col", "score"]], {}, "no column track"),
    ],
)
def test_bad_input_is_named(found, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate_alarms(found, TRUTH, **{"frame_rate": 10} | options)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    boxes = "".join(f"clip,{n},{row},50,3,3\n" for n, some in enumerate(TRUTH) for row, *_ in some)
    Path("truth.csv").write_text("image,frame,row,col,height,width\n" + boxes)
    np.save("clip.npy", np.zeros((20, 100, 100), np.uint8))
    return command_line(capsys)


def save(found, **options):
    dt.io.write_detections("found.csv", {"clip.npy": found}, options=options)


CLIPS = {"clip.npy": {"frames": 20, "valid_pixels": 10_000, "frame_rate": 10}}


@pytest.mark.parametrize(
    ("recorded", "paths", "options"),
    [
        ({"clips": CLIPS}, [], {}),
        ({"clips": CLIPS}, [], {"alarms_per_hour": 3.6, "skip": 5}),
        ({}, [], {"frames": 20}),
        ({}, ["clip.npy"], {"alarms_per_hour": 3.6}),
    ],
)
def test_a_table_takes_its_clips_facts_from_wherever_they_are(cli, recorded, paths, options):
    save(FOUND, **recorded)
    assert_worked_answer(batch.evaluate_files(paths, "truth.csv", found="found.csv", **options).alarms)


def test_the_command_prints_them(cli):
    save(FOUND, clips=CLIPS)
    assert cli("evaluate found.csv --truth truth.csv").out.splitlines()[3:] == [
        "Alarms: the tracks flagged as confirmed",
        "False tracks: 1,800.0 an hour (1 in 2.0 s)",
        "Targets with an alarm: 2 of 3, and 1 within 0.5 s",
        "Time to alarm: 0.50 s (median)",
        "Ids a target: 1.50 (the truth has no ids, so near boxes are one target)",
    ]
    assert "900.0 an hour (1 in 4.0 s)" in cli("evaluate found.csv --truth truth.csv --frames 40").out
    assert "Time to alarm: 1.00 s" in cli("evaluate found.csv --truth truth.csv --frame-rate 5").out


def test_ids_in_the_truth_name_the_targets(cli):
    save(FOUND, clips=CLIPS)
    boxes = "".join(f"clip,{n},10,50,3,3,{'gull' if n < 9 else 'tern'}\n" for n in range(20))
    Path("truth.csv").write_text("image,frame,row,col,height,width,track\n" + boxes)
    result = batch.evaluate_files([], "truth.csv", found="found.csv").alarms
    assert result.truth_has_ids and result.ids.tolist() == [1, 1]
    assert result.delays.tolist() == pytest.approx([0.2, 0.3])


def test_a_search_that_confirmed_nothing_is_taken_at_its_word(cli):
    unflagged = FOUND.copy()
    unflagged["flags"] = 0
    save(unflagged, clips=CLIPS, alarms_per_hour=1)
    assert "with an alarm: 0 of 3" in cli("evaluate found.csv --truth truth.csv").out
    save(unflagged, clips=CLIPS)
    assert "allows 10 false an hour" in cli("evaluate found.csv --truth truth.csv").out
    save(unflagged)
    assert "give the clip as well" in cli("evaluate found.csv --truth truth.csv --frames 20").out


def test_a_table_of_the_first_release_counts_every_track(cli):
    lines = (
        f"clip.npy,{n},{row},50,7,1,1,2,0.1,{k},0\n"
        for n, row, k in FOUND[["frame", "row", "track"]].tolist()
    )
    names = "frame,row,col,score,amplitude,flux,size,position_error,track,flags"
    Path("found.csv").write_text(f"image,{names}\n" + "".join(lines))
    columns = dict.fromkeys(names.split(","), "f8") | {"frame": "i8", "track": "i8", "flags": "u4"}
    about = {"format": "csv", "columns": columns, "images": ["clip.npy"], "options": {"pfa": 1e-6}}
    Path("found.csv.meta.json").write_text(json.dumps(about | {"dimtarget": "0.1.0", "format_version": 1}))
    line = "evaluate found.csv --truth truth.csv --frames 20"
    run = cli(line)
    assert run.status == 0 and "(46 of 56 targets)" in run.out and "give --frame-rate" in run.out
    out = cli(f"{line} --frame-rate 10").out
    assert "every track" in out and "(2 in 2.0 s)" in out and "Ids a target: 1.33" in out
    assert "needs the column track_score" in cli(f"{line} --frame-rate 10 --alarms-per-hour 1").err


def test_a_damaged_record_of_clips_is_named(cli):
    save(FOUND, clips={"clip.npy": {"frames": "many"}})
    assert "found.csv.meta.json has a damaged record" in cli("evaluate found.csv --truth truth.csv").err


def test_a_search_and_its_saved_table_agree(cli):
    np.save("clip.npy", [plant(noise((100, 100), n), [(10, 50), (80, 20 + n)], 25, 1.2) for n in range(20)])
    search = "clip.npy --frame-rate 10 --pfa 1e-8"
    cli(f"detect {search} -o found.csv")
    direct = cli(f"evaluate {search} --truth truth.csv").out
    assert "(1 in 2.0 s)" in direct and "with an alarm: 1 of 3" in direct
    assert cli("evaluate found.csv --truth truth.csv").out == direct
    cli(f"detect {search} -o found.csv --alarms-per-hour 10")
    assert cli("evaluate found.csv --truth truth.csv").out.splitlines()[4:] == direct.splitlines()[4:]
    assert "Alarms" not in cli("evaluate clip.npy --stills --truth truth.csv").out
    assert "not stills" in cli("evaluate clip.npy --stills --truth truth.csv --alarms-per-hour 1").err
