"""`track_score` means what it says, and alarms follow from it."""

import numpy as np
import pytest

import dimtarget as dt
from planting import correlated, noise, plant

SHAPE = (128, 160)


def flight(count, peak=25, seen=slice(None)):
    path = [[(30 + 0.5 * i, 10 + 1.5 * i)] if i in range(count)[seen] else [] for i in range(count)]
    return np.stack([plant(noise(SHAPE, i), at, peak, 1.1) for i, at in enumerate(path)])


@pytest.mark.parametrize("options", [{"moving_only": True, "pfa": 1e-4}, {"pfa": 1e-5}], ids=str)
def test_false_tracks_in_noise_come_at_the_rate_of_their_score(options):
    clip = np.random.default_rng(0).standard_normal((1200, *SHAPE), np.float32)
    best = dt.track_table(dt.detect(clip, **options))["track_score"]
    for score in (5.5, 6):
        assert 0.4 < (best >= score).sum() / (clip.size * 10**-score) < 2
    assert best.max() < 9.5


def test_a_bump_that_stays_is_no_new_evidence():
    pattern = plant(3 * noise(SHAPE, 1000), [(60, 60)], 12)
    found = dt.detect(np.stack([pattern + noise(SHAPE, i) for i in range(100)]), pfa=1e-4)
    assert np.bincount(found["track"]).max() > 30 and found["track_score"].max() < found["score"].max() + 1


def test_it_is_causal_never_falls_and_does_not_depend_on_pfa():
    ground = 6 * correlated(SHAPE, 0.9, 3) ** 3
    clip = flight(30, peak=40) + ground
    found = dt.detect(clip)
    assert dt.detect(clip[:12]).tobytes() == found[found["frame"] < 12].tobytes()
    for track in set(found["track"]):
        assert (np.diff(found["track_score"][found["track"] == track]) >= 0).all()
    strict, columns = dt.detect(clip, pfa=1e-8), ["frame", "row", "col", "score", "track_score"]
    assert len(strict) > 10 and strict[columns].tolist() == found[found["score"] >= 8][columns].tolist()


def test_a_mover_that_no_row_would_confirm_is_confirmed_by_several():
    path = [(60, 10 + 12 * i) for i in range(12)]
    clip = np.stack([plant(noise(SHAPE, i), [at], 3.4, 1.1) for i, at in enumerate([(0, -9)] * 20 + path)])
    found = dt.detect(clip, pfa=1e-4, moving_only=True)
    mine = found[found["track"] == found["track"][found["track_score"].argmax()]]
    assert (abs(mine["row"] - 60) < 2).all() and mine["track_score"][-1] > mine["score"].max() + 3


def test_each_track_raises_one_alarm_and_ends_once():
    detector, events = dt.Detector(alarms_per_hour=10), []
    least = np.log10(3600 * 25 * np.prod(SHAPE) / 10)
    for i, frame in enumerate(flight(100, seen=slice(10, 30))):
        rows = detector.push(frame, time=i / 25)
        assert ((rows["flags"] & dt.Flag.CONFIRMED > 0) == (rows["track_score"] >= least)).all()
        events += [(i, "raised", x) for x in detector.alarms] + [(i, "ended", x) for x in detector.ended]
    (first, _, raised), (last, kind, ended) = events
    assert (first, kind, raised["track"]) == (10, "ended", ended["track"]) and 30 < last <= 92
    assert ended[["last_frame", "row", "col", "col_velocity"]].item() == pytest.approx(
        (29, 44.5, 53.5, 37.5), rel=0.05
    )


def test_alarms_need_times_and_a_stream():
    with pytest.raises(ValueError, match="needs the time of each frame"):
        dt.Detector(alarms_per_hour=10).push(noise())
    with pytest.raises(ValueError, match="needs a stream"):
        dt.detect(noise(), alarms_per_hour=10)
    with pytest.raises(ValueError, match="must be above 0"):
        dt.Detector(alarms_per_hour=0)


def test_both_track_tables_give_the_velocity_through_the_scene():
    ground = 8 * correlated((200, 300), 0.9, 1)
    detector, rows = dt.Detector(), []
    for i in range(30):
        view = ground[i:, 2 * i :][: SHAPE[0], : SHAPE[1]] + noise(SHAPE, i)
        rows.append(detector.push(plant(view, [(80 - 0.5 * i, 40 + i)], 60, 1.1), time=i / 10))
    found = np.concatenate(rows)
    for tracks in detector.tracks, dt.track_table(found, times=np.arange(30) / 10):
        track = tracks[tracks["count"].argmax()]
        assert track[["row_velocity", "col_velocity"]].item() == pytest.approx((5, 30), abs=0.7)
    assert found[found["track"] == track["track"]][-1][["pan_row", "pan_col"]].item() == pytest.approx(
        (-29, -58), abs=0.3
    )


def test_targets_in_volumes_and_of_a_colour_alone_raise_alarms():
    volumes = np.stack([plant(noise((9, 48, 48), i), [(4, 24, 10 + 2 * i)], 20) for i in range(8)])
    tint = np.stack([plant(np.zeros(SHAPE), [(60, 20 + 3 * i)], 12, 1.2) for i in range(8)])
    colour = noise((8, *SHAPE, 6)) + tint[..., None] * (1, -1, 1, -1, 1, -1)
    for clip, layout in (volumes, {"spatial_dims": 3}), (colour, {"channel_axis": -1}):
        tracks = dt.track_table(dt.detect(clip, times=np.arange(8) / 10, alarms_per_hour=1, **layout))
        assert tracks["count"][tracks["confirmed"]].tolist() == [8]
