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


def lively():
    """Six tracks of 80 rows, in which every column varies."""
    rows = np.concatenate([track(i, (60 * i, 0), frames=range(80), size=9.5 + 0.5 * i) for i in range(6)])
    for k, name in enumerate(["row", "col", "amplitude", "flux", "size", "pan_row", "pan_col"]):
        rows[name] += 0.5 * np.sin((k + 1) * rows["frame"] ** 1.5 + rows["track"])
    return rows


def shaped_clip(rng, kinds):
    """Tracks of one size and motion. Bars are long and level, poles long and upright, and balls round."""
    looks = {"bar": (6, 2, 0), "pole": (6, 2, 90), "ball": (3.6, 3.3, 0), "rake": (12, 1, 45)}
    tracks = [track(i, (100 * i, 0), size=3.5) for i in range(len(kinds))]
    for rows, kind in zip(tracks, kinds, strict=True):
        for name, usual, spread in zip(
            ("length", "width", "angle"), looks[kind], (0.1, 0.05, 3), strict=True
        ):
            rows[name] = rng.normal(usual, spread) + rng.normal(0, spread, len(rows))
        rows["angle"] = (rows["angle"] + 90) % 180 - 90
    return np.concatenate(tracks), np.concatenate(list(map(boxes, tracks, kinds)))


@pytest.fixture(scope="module")
def shapes():
    rng = np.random.default_rng(0)
    return groups.TrackClassifier.train([shaped_clip(rng, ["bar", "pole", "ball"] * 5) for _ in range(10)])


@pytest.fixture(scope="module")
def classifier():
    return groups.TrackClassifier.train(sized_clips())


def test_features_match_numpy():
    rng = np.random.default_rng(0)
    frames = np.sort(rng.choice(40, 31, replace=False))
    rows = track(3, frames=frames, flags=8 * (frames % 3 == 0))
    for name in ("row", "col", "amplitude", "flux", "size", "score", "position_error", "pan_row", "pan_col"):
        rows[name] += rng.random(31)
    rows["length"], rows["width"], rows["angle"] = rng.uniform((3, 1, -90), (5, 3, 90), (31, 3)).T

    def median(values):
        return np.quantile(values, 0.5, method="lower")

    expected = {name: rows[name].mean() for name in ("score", "position_error")}
    relative = {
        name: rows[name] / rows[name].mean() for name in ("amplitude", "flux", "size", "length", "width")
    }
    expected |= {name: median(rows[name]) for name in relative}
    elongation = (rows["length"] - rows["width"]) / (rows["length"] + rows["width"])
    shape = elongation * np.exp(2j * np.radians(rows["angle"]))
    for name, x in (relative | {"shape": shape, "tilt": shape.imag}).items():
        step, four, sixteen = (median(abs(x[lag:] - x[:-lag])) for lag in (1, 4, 15))
        expected |= {f"{name}_spread": x.std(), f"{name}_step": step}
        if name != "size":
            expected |= {f"{name}_change_4": four, f"{name}_change_16": sixteen}
            expected[f"{name}_drift"] = (four + 1e-3) / (step + 1e-3)
            expected[f"{name}_bursts"] = (np.sqrt(np.mean(abs(np.diff(x)) ** 2)) + 1e-3) / (step + 1e-3)
    series = np.zeros((2, 64))
    series[:, frames] = [rows[name] / rows[name].mean() - 1 for name in ("amplitude", "flux")]
    swings, flux_swings = 2 / 31 * abs(np.fft.rfft(series))[:, 4:]
    path = rows["row"] - rows["pan_row"] + 1j * (rows["col"] - rows["pan_col"])
    line = np.polyfit(frames, path, 1)
    departures = path - np.polyval(line, frames)
    for lag, name in {1: "swerve", 3: "swerve_3", 8: "swerve_8"}.items():
        velocity = (path[lag:] - path[:-lag]) / (frames[lag:] - frames[:-lag])
        change = velocity[lag:] - velocity[:-lag]
        expected |= {name: median(abs(change)), f"vertical_{name}": median(abs(change.real))}
    expected |= {
        "flicker": swings.max(),
        "flicker_share": swings.max() ** 2 / 2 / series[0, frames].var(),
        "flicker_period": 64 / (4 + swings.argmax()),
        "flux_flicker": flux_swings.max(),
        "speed": abs(line[0]),
        "sway": departures.std(),
        "vertical_sway": departures.real.std(),
        "wander": departures.std() / (abs(line[0]) + 0.02),
        "elongation": median(elongation),
        "level": median(shape.real),
        "tilt": median(abs(shape.imag)),
        "area": median(rows["length"] * rows["width"] / rows["size"] ** 2),
        "fill": median(rows["flux"] / rows["amplitude"] / rows["length"] / rows["width"]),
        "seen": 31 / (np.ptp(frames) + 1),
        "stationary": np.mean(frames % 3 == 0),
    }
    found = groups.track_features(rng.permutation(rows))
    assert dict(zip(found.names, found.values[0], strict=True)) == pytest.approx(expected, rel=1e-5)


def test_a_pan_changes_no_feature():
    rows, panned = lively(), lively()
    for axis, way in {"row": 0.01 * rows["frame"] ** 2, "col": -3.0 * rows["frame"]}.items():
        panned[axis] += way
        panned[f"pan_{axis}"] += way
    np.testing.assert_allclose(groups.track_features(panned).values, groups.track_features(rows).values, 1e-5)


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


def test_the_look_tells_classes_apart(shapes):
    kinds = ["bar", "pole", "ball"] * 20
    rows, _ = shaped_clip(np.random.default_rng(1), kinds)
    assert np.mean(groups.classify_tracks(rows, shapes).tracks["class"] == kinds) > 0.95


def test_a_class_that_was_never_trained_is_unknown(shapes):
    rows, _ = shaped_clip(np.random.default_rng(1), ["bar", "bar", "rake"])
    result = groups.classify_tracks(rows, shapes, distance=150)
    assert result.tracks["class"].tolist() == ["bar", "bar", groups.UNKNOWN]
    assert result.novelty[2] > shapes.most_novelty > result.novelty[0]
    assert (result.descriptions, result.counts.tolist()) == (("two bars and one unknown",), [[0, 2, 0]])
    forced = groups.classify_tracks(rows, shapes, least_probability=0, most_novelty=math.inf)
    assert forced.tracks["class"][2] in shapes.classes


def test_a_doubtful_track_is_unknown():
    model = groups.TrackClassifier.train(sized_clips(), least_probability=0.8, most_novelty=math.inf)
    model = pickle.loads(pickle.dumps(model))
    assert (model.least_probability, model.most_novelty) == (0.8, math.inf)
    result = groups.classify_tracks(flock([9, 11, 13]), model)
    assert result.tracks["class"].tolist() == ["bird", "unknown", "drone"]
    assert 0.5 <= result.tracks["probability"][1] < 0.8
    assert "unknown" not in groups.classify_tracks(flock([11]), model, least_probability=0).tracks["class"]


def test_a_class_of_several_kinds():
    rng = np.random.default_rng(0)
    clips = [sized_clip(rng, [0, 3, 6, 9] * 10, names="a..b..a..b") for _ in range(5)]
    model = groups.TrackClassifier.train(clips)
    assert groups.classify_tracks(flock([10, 16, 22, 28]), model).tracks["class"].tolist() == list("abab")


@pytest.mark.parametrize("frames", [12, 40, 300])
def test_tracks_of_any_length_are_judged_by_pieces_like_them(frames):
    """The spread of a random walk grows with time, so one model for all lengths would take short for calm."""
    rng = np.random.default_rng(0)

    def clip(frames):
        walks = [np.exp(rng.normal(0, step, frames).cumsum()) for step in [0.002, 0.008] * 10]
        tracks = [track(i, (100 * i, 0), frames=range(frames), flux=200 * x) for i, x in enumerate(walks)]
        return np.concatenate(tracks), np.concatenate(list(map(boxes, tracks, ["calm", "wild"] * 10)))

    model = groups.TrackClassifier.train([clip(128) for _ in range(5)])
    answers = groups.classify_tracks(clip(frames)[0], model).tracks["class"]
    assert np.mean(answers == ["calm", "wild"] * 10) >= 0.9


def test_tables_without_the_newer_columns(classifier, shapes):
    rows, truth = shaped_clip(np.random.default_rng(1), ["bar", "pole"] * 2)
    older = list(DETECTION.names[: DETECTION.names.index("flags") + 1])
    assert groups.classify_tracks(flock([9, 13])[older], classifier).descriptions == (
        "one bird and one drone",
    )
    with pytest.raises(ValueError, match="trained on rows with length, width and angle, but these have none"):
        groups.classify_tracks(rows[older], shapes)
    with pytest.raises(ValueError, match="all clips or none must have length, width and angle, but clip 1"):
        groups.TrackClassifier.train([(rows, truth), (rows[older], truth)])


def test_classes_are_equally_likely_but_false_tracks_keep_their_share():
    rows, truth = sized_clip(np.random.default_rng(0), [0] * 12 + [1] * 4 + [2] * 4)
    model = groups.TrackClassifier.train([(rows, truth[truth["class"] != "kite"])])
    assert groups.recognize(model.evidence(track(0)[:1])).posterior[0] == pytest.approx([0.4, 0.4, 0.2])


def test_the_prior_counts_time_so_that_breaks_do_not_matter():
    whole = np.concatenate([track(i, (100 * i, 0)) for i in range(20)])
    broken = whole.copy()
    broken["track"] = 20 + 3 * whole["track"] + whole["frame"] // 8
    model = groups.TrackClassifier.train([(whole, boxes(whole, "a")), (broken, boxes(broken, "a")[:0])])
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
    assert groups.classify_tracks(flock([1e4]), model).descriptions == ("one drone",)
    assert model.to_bytes() == FIXTURE.read_bytes()
    released = [
        0.018041623,
        0.018041623,
        0.073608788,
        0.575722444,
        0.400459943,
        0.861313377,
    ]  # what the release that wrote the file gave
    assert groups.classify_tracks(lively(), model).posterior[:, 1] == pytest.approx(released, abs=1e-8)


def test_a_version_2_file_keeps_its_meaning():
    content = FIXTURE.with_name("tracks-v2.dtm").read_bytes()
    assert struct.unpack_from("<III", content, 32) == (0, 2, 3)
    kinds = ["bar", "pole", "ball", "rake"]
    rows, _ = shaped_clip(np.random.default_rng(1), kinds)
    model = dt.load(FIXTURE.with_name("tracks-v2.dtm"))
    assert groups.classify_tracks(rows, model).tracks["class"].tolist() == [*kinds[:3], "unknown"]
    assert model.to_bytes() == content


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
        (track(0, width=np.inf), {}, "track 0 has the value inf in frame 0"),
        (track(0), {"least_probability": 1.5}, "least_probability must be from 0 to 1"),
        (track(0), {"most_novelty": math.nan}, "most_novelty must be positive"),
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
        ([(rows, truth)], {"most_novelty": 0}, "most_novelty must be positive"),
        ([(rows, truth)], {"names": ["a", "b"]}, "but the truth has 'bird'"),
    ]:
        with pytest.raises(ValueError, match=message):
            groups.TrackClassifier.train(clips, **options)
    assert groups.TrackClassifier.train([(rows, truth)]).confusion.sum() == 4
