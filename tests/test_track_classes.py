"""From a stream's rows to classes and groups."""

import math
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import dimtarget as dt
from dimtarget import fields, groups, io
from dimtarget._core.detect import DETECTION

FIXTURE = Path(__file__).parent / "fixtures" / "tracks-v1.dtm"
BOX = [("frame", "i8"), *((name, "f8") for name in ("row", "col", "height", "width")), ("class", "U12")]


def track(number, start=(0, 0), velocity=(0, 1), frames=range(24), **columns):
    rows = np.zeros(len(frames), DETECTION)
    rows["track"], rows["frame"] = number, frames
    rows["row"], rows["col"] = (start + np.outer(frames, velocity)).T
    for name, values in ({"amplitude": 50, "flux": 200, "size": 2, "score": 9} | columns).items():
        rows[name] = values
    return rows


def boxes(rows, name):
    return np.array([(*place, 4, 4, name) for place in rows[["frame", "row", "col"]].tolist()], BOX)


def sized_clip(rng, labels, names=("bird", "drone", "kite")):
    """Lone tracks that differ only in size, which is N(10 + 2 label, 1)."""
    tracks = [track(i, (100 * i, 0), size=rng.normal(10 + 2 * label)) for i, label in enumerate(labels)]
    truth = [boxes(rows, names[label]) for rows, label in zip(tracks, labels, strict=True)]
    return np.concatenate(tracks), np.concatenate(truth)


def sized_clips(count=10, classes=2):
    rng = np.random.default_rng(0)
    return [sized_clip(rng, np.arange(60) % classes) for _ in range(count)]


def flock(sizes):
    return np.concatenate([track(i, (15 * i, 0), size=size) for i, size in enumerate(sizes)])


@pytest.fixture(scope="module")
def classifier():
    return groups.TrackClassifier.train(sized_clips())


def test_features_match_numpy():
    rng = np.random.default_rng(0)
    frames = np.sort(rng.choice(40, 31, replace=False))
    rows = track(3, frames=frames, flags=8 * (frames % 3 == 0))
    for name in ("row", "col", "amplitude", "flux", "size", "score", "position_error"):
        rows[name] += rng.random(31)

    def median(values):
        return np.quantile(values, 0.5, method="lower")

    expected = {name: rows[name].mean() for name in ("score", "position_error")}
    for name in ("amplitude", "flux", "size"):
        x = rows[name]
        expected |= {name: median(x), f"{name}_spread": x.std() / x.mean()}
        expected[f"{name}_step"] = median(abs(np.diff(x))) / x.mean()
    series = np.zeros((2, 64))
    series[:, frames] = [rows[name] / rows[name].mean() - 1 for name in ("amplitude", "flux")]
    swings, flux_swings = 2 / 31 * abs(np.fft.rfft(series))[:, 4:]
    path = rows["row"] + 1j * rows["col"]
    line = np.polyfit(frames, path, 1)
    expected |= {
        "flicker": swings.max(),
        "flicker_share": swings.max() ** 2 / 2 / series[0, frames].var(),
        "flicker_period": 64 / (4 + swings.argmax()),
        "flux_flicker": flux_swings.max(),
        "speed": abs(line[0]),
        "sway": np.std(path - np.polyval(line, frames)),
        "swerve": median(abs(np.diff(np.diff(path) / np.diff(frames)))),
        "seen": 31 / (np.ptp(frames) + 1),
        "stationary": np.mean(frames % 3 == 0),
    }
    found = groups.track_features(rng.permutation(rows))
    assert dict(zip(found.names, found.values[0], strict=True)) == pytest.approx(expected, rel=1e-5)


def test_tracks_are_cut_into_pieces():
    lengths = {9: 65, 2: 7, 4: 8, 5: 32}
    found = groups.track_features(np.concatenate([track(i, frames=range(n)) for i, n in lengths.items()]))
    assert found.track.tolist() == [4, 5, 9, 9, 9]


@pytest.mark.parametrize(("shake", "own"), [(2, 0), (2, 0.3), (0, 0.3)])
def test_sway_leaves_out_the_shake_that_tracks_share(shake, own):
    rng = np.random.default_rng(0)
    rows = flock([2] * 20)
    rows["row"] += rng.normal(0, own, len(rows)) + rng.normal(0, shake, 24)[rows["frame"]]
    found = groups.track_features(rows)
    assert found.values[:, found.names.index("sway")].mean() == pytest.approx(own, abs=0.03)


def test_groups_need_shared_time_place_and_velocity():
    tracks = [
        track(0),
        track(1, (30, 0)),
        track(2, (60, 0)),  # joined through track 1
        track(3, (101, 0)),  # too far
        track(4, (10, 24), (0, -1)),  # crosses
        track(5, frames=range(24, 48)),  # later
        track(6, (5, 0), frames=range(7)),  # unconfirmed
    ]
    rows = np.concatenate(tracks)
    assert groups.group_tracks(rows).tolist() == [0, 0, 0, 1, 2, 3, -1]
    assert groups.group_tracks(rows, distance=45, speed=2.5).tolist() == [0, 0, 0, 0, 0, 1, -1]
    rows["row"] += np.random.default_rng(0).normal(0, 30, 48)[rows["frame"]]  # a shaking camera
    assert groups.group_tracks(rows).tolist() == [0, 0, 0, 1, 2, 3, -1]


@pytest.mark.parametrize("distance", [8, 25, 1e9])
def test_groups_match_all_pairs(distance):
    rng = np.random.default_rng(1)
    places, kinds = rng.uniform(0, 200, (400, 2)), rng.integers(0, 4, 400)
    starts = places - np.outer(kinds, [0, 3.5e-6])
    rows = np.concatenate([track(i, starts[i], (0, 1e-6 * kinds[i]), range(8)) for i in range(400)])
    apart = np.linalg.norm(places[:, None] - places, axis=-1)
    linked = (apart <= np.minimum(distance, np.sort(apart)[:, [8]])) & (kinds[:, None] == kinds)
    expected = connected_components(linked, directed=False)[1]
    assert groups.group_tracks(rows, distance=distance, speed=5e-7).tolist() == expected.tolist()


def test_tracks_take_the_class_of_their_boxes():
    tracks = [track(i, (50 * i, 0)) for i in range(4)] + [track(4, (3.4, 0)), track(5, (3.6, 0))]
    truth = np.concatenate([boxes(tracks[0], "1"), boxes(tracks[1][:12], "0"), boxes(tracks[2][:11], "0")])
    labels = groups.label_tracks(np.concatenate(tracks), truth, names=["bird", "drone"])
    assert labels.tolist() == ["drone", "bird", "", groups.FALSE_TRACK, "drone", groups.FALSE_TRACK]


def test_truth_from_a_file(tmp_path):
    lines = [f"{frame},0,{frame},4,4,Möwe" for frame in range(24)]
    (tmp_path / "a.csv").write_text("\n".join(["frame,row,col,height,width,class", *lines]), "utf-8")
    assert groups.label_tracks(track(0), io.read_truth(tmp_path / "a.csv")).tolist() == ["Möwe"]
    (tmp_path / "b.csv").write_bytes((tmp_path / "a.csv").read_bytes())
    with pytest.raises(ValueError, match="of one clip, but it names 2"):
        groups.label_tracks(track(0), io.read_truth(tmp_path))


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ({"drone": 1, "bird": 5}, "five birds and one drone"),
        ({"fly": 13, "aircraft": 2, "albatross": 2}, "13 flies, two aircraft and two albatrosses"),
        ({"birds": 2, "jay": 2, "kite": 0}, "two birds and two jays"),
        ({"7": 3}, "three of class 7"),
        ({"bird": 0}, "nothing"),
    ],
)
def test_words(counts, words):
    assert groups.in_words(counts) == words


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_near_the_true_posterior(classes):
    model = groups.TrackClassifier.train(sized_clips(20, classes))
    rows, _ = sized_clip(np.random.default_rng(1), np.arange(600) % classes)
    exact = np.exp(-0.5 * (dt.track_table(rows)["size"][:, None] - 10 - 2 * np.arange(classes)) ** 2)
    exact /= exact.sum(axis=1, keepdims=True)
    assert np.abs(groups.classify_tracks(rows, model).posterior - exact).mean() < 0.06
    bayes_error = 0.1587 * 2 * (classes - 1) / classes
    assert 1 - np.trace(model.confusion) / 1200 == pytest.approx(bayes_error, abs=0.03)
    assert model.concentration is None


def test_a_class_that_only_the_clip_predicts_earns_no_confidence():
    rng = np.random.default_rng(0)
    clips = [flock([size] * 6) for size in rng.uniform(2, 9, 40)]
    model = groups.TrackClassifier.train((rows, boxes(rows, "ab"[i % 2])) for i, rows in enumerate(clips))
    assert groups.classify_tracks(clips[0], model, concentration=math.inf).posterior.max() < 0.75
    assert model.concentration == 1


def test_a_group_settles_a_doubtful_track(classifier):
    sizes = np.linspace(10, 12, 50)
    drone = groups.classify_tracks(flock(sizes), classifier).posterior[:, 1]
    rows = flock([9, 9, sizes[abs(drone - 0.6).argmin()], 9, 9, 14])
    assert groups.classify_tracks(rows, classifier).descriptions == ("four birds and two drones",)
    result = groups.classify_tracks(rows, classifier, concentration=2)
    assert result.descriptions == ("five birds and one drone",)
    expected = groups.recognize(classifier.evidence(rows), concentration=2)
    np.testing.assert_allclose(result.posterior, expected.posterior)
    np.testing.assert_allclose(result.tracks["probability"], expected.posterior.max(axis=1))
    assert result.tracks["class"].tolist() == expected.labels.tolist()
    assert groups.classify_tracks(rows, classifier, prior={"drone": 0, "bird": 1}).counts.tolist() == [[6, 0]]


def test_a_broken_track_counts_once_and_a_short_one_not_at_all(classifier):
    parts = {1: range(12), 2: range(12, 24), 3: range(3)}
    rows = np.concatenate(
        [track(0, size=9), *(track(i, (15, 0), frames=f, size=9) for i, f in parts.items())]
    )
    result = groups.classify_tracks(rows, classifier, times=np.arange(24) / 10)
    assert result.descriptions == ("two birds",)
    assert result.tracks[["class", "probability", "group"]][-1].tolist() == ("", 0, -1)
    assert result.tracks["col_velocity"] == pytest.approx(10)


@pytest.mark.parametrize("count", [0, 3])
def test_a_stream_without_confirmed_tracks(classifier, count):
    result = groups.classify_tracks(track(0)[:count], classifier, concentration=1)
    assert (len(result.tracks), result.descriptions, result.counts.shape) == (count > 0, (), (0, 2))


def test_the_prior_counts_time_so_that_breaks_do_not_matter():
    whole = np.concatenate([track(i, (100 * i, 0)) for i in range(20)])
    broken = whole.copy()
    broken["track"] = 20 + 3 * whole["track"] + whole["frame"] // 8
    model = groups.TrackClassifier.train([(whole, boxes(whole, "a")), (broken, boxes(broken, "b"))])
    assert groups.recognize(model.evidence(track(0)[:1])).posterior[0] == pytest.approx([0.5, 0.5])


def test_false_tracks_are_a_class():
    clips = [(rows, truth[truth["class"] != "kite"]) for rows, truth in sized_clips(2, 3)]
    assert groups.TrackClassifier.train(clips).classes == ("bird", "drone", "false track")
    assert groups.TrackClassifier.train(clips, false_tracks=False).classes == ("bird", "drone")


def test_from_pixels_to_words():
    def film(labels, seed):
        members = [fields.Target(label=label, flicker=0.35 * (label == 0), amplitude=90) for label in labels]
        group = fields.Group(members, position=(48, 30), velocity=(0, 1))
        clip = fields.Scene((96, 96), targets=0, groups=[group], horizon=1, seed=seed).clip(24)
        return dt.detect(clip.images), clip.truth

    clips = [film([0, 1] * 3, seed) for seed in range(6)]
    model = groups.TrackClassifier.train(clips, names=["bird", "drone"])
    found, _ = film([0, 0, 1, 0, 0, 0], 6)
    assert groups.classify_tracks(found, model).descriptions == ("five birds and one drone",)


def test_a_model_survives_files_pickling_and_threads(classifier, tmp_path):
    classifier.save(tmp_path / "tracks.dtm")
    rows = flock(np.linspace(8, 14, 20))
    expected = pickle.loads(pickle.dumps(groups.classify_tracks(rows, classifier))).posterior
    retrained = groups.TrackClassifier.train(sized_clips(), threads=1)
    for model in (dt.load(tmp_path / "tracks.dtm"), pickle.loads(pickle.dumps(classifier)), retrained):
        np.testing.assert_array_equal(groups.classify_tracks(rows, model).posterior, expected)


def test_a_version_1_file_keeps_its_meaning():
    head = struct.unpack_from("<II4sI5s4I6d", FIXTURE.read_bytes(), 32)
    model = dt.load(FIXTURE)
    assert model.classes == (head[2].decode(), head[4].decode()) == ("bird", "drone")
    assert model.confusion.ravel().tolist() == list(head[5:9])
    assert head[9:11] + head[12:] == (0.5, 0.5, 0, 40, 0.5)
    assert groups.classify_tracks(flock([9, 14, 9]), model).descriptions == ("two birds and one drone",)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (track(0, size=np.nan), {}, "track 0 has the value nan in frame 0"),
        (np.tile(track(0), 2), {}, "two rows in one frame"),
        (track(-1), {}, "must come from a stream"),
        (track(0, plane=2), {}, "volumes"),
        (track(0, frames=range(-1, 9)), {}, "frames count from 0"),
        (track(0)[["frame", "row", "col", "track"]], {}, "found has no column score, amplitude"),
        (track(0), {"distance": 0}, "distance must be positive"),
        (track(0), {"speed": math.nan}, "speed must be positive"),
        (track(0), {"concentration": -1}, "concentration"),
        (track(0), {"prior": [0.5, 0.6]}, "sum to 1"),
    ],
)
def test_bad_rows_and_options(classifier, rows, options, message):
    with pytest.raises(ValueError, match=message):
        groups.classify_tracks(rows, classifier, **options)


def test_bad_training_clips():
    rng = np.random.default_rng(0)
    rows, truth = sized_clip(rng, [0, 0, 1, 1])
    for clips, options, message in [
        ([], {}, "from 2 to 64 classes, but the clips have 0"),
        ([sized_clip(rng, [0, 0, 1])], {}, "but 'drone' has 1"),
        ([(rows[rows["track"] < 2], truth)], {}, "but 'drone' has 0"),
        ([(rows, boxes(rows, ""))], {}, "has no class"),
        ([(rows, truth[["frame", "row", "col", "height", "width"]])], {}, "the truth has no column class"),
        ([(rows, truth)], {"names": ["a", "b"]}, "but the truth has 'bird'"),
    ]:
        with pytest.raises(ValueError, match=message):
            groups.TrackClassifier.train(clips, **options)
    assert groups.TrackClassifier.train([(rows, truth)]).confusion.sum() == 4
