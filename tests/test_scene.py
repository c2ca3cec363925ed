import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, spatial

from dimtarget import io
from dimtarget.cli import main
from dimtarget.fields import Group, Scene, Target

SHAPE = (90, 130)
EMPTY = Scene(SHAPE, targets=0, level=0, clutter=0, noise=0)
MOVING = {"pan": (0.3, -1.7), "jitter": 0.5, "rotation": 0.4, "zoom": 0.01}


def places(truth):
    return np.stack([truth["row"], truth["col"]], axis=-1)


def test_the_truth_is_where_the_target_is_drawn():
    target = Target(position=(40.2, 50.7), velocity=(0.5, 1), size=3, amplitude=-20, flicker=0.5, label=4)
    for t, (image, truth, to_world) in enumerate(replace(EMPTY, targets=[target], **MOVING).frames(8)):
        (row,) = truth
        assert (row["frame"], row["track"], row["class"], row["group"]) == (t, 0, 4, -1)
        assert ndimage.center_of_mass(image) == pytest.approx((row["row"], row["col"]), abs=1e-3)
        assert image.sum() == pytest.approx(row["amplitude"] * np.pi * 3**2 / np.log(16), rel=1e-3)
        assert to_world @ (row["row"], row["col"], 1) == pytest.approx((40.2 + 0.5 * t, 50.7 + t))


def test_the_clutter_moves_with_the_camera():
    def world(rows, cols):
        return np.sin(rows / 7) * np.cos(cols / 9)

    scene = replace(EMPTY, background=world(*np.mgrid[-40:130, -40:170]), **MOVING)
    for image, _, to_world in scene.frames(6):
        expected = world(*np.tensordot(to_world, [*np.indices(SHAPE), np.ones(SHAPE)], 1))
        np.testing.assert_allclose(image, expected, atol=2e-4)


def test_the_foreground_moves_faster():
    first, second = (
        Scene((200, 130), targets=0, noise=0, foreground=0.4, parallax=3, pan=(0, 2)).clip(2).images
    )
    np.testing.assert_allclose(second[:20, :-2], first[:20, 2:], atol=0.01)
    np.testing.assert_allclose(second[-20:, :-6], first[-20:, 6:], atol=0.01)
    assert abs(second[-20:, :-2] - first[-20:, 2:]).max() > 10


def test_defects_stay_with_the_sensor():
    scene = replace(EMPTY, level=1000, hot_pixels=20, dead_pixels=30, stripes=2, **MOVING)
    images, defects = scene.clip(3).images, scene.defects()
    assert (images == images[0]).all()
    assert (defects == 1).sum() == 20
    assert (defects == -1).sum() == 30
    assert ((images[0] > 1050) == (defects == 1)).all()
    assert ((images[0] == 0) == (defects == -1)).all()
    assert np.median(images[0], axis=0).std() == pytest.approx(2, rel=0.2)


def test_noise_is_new_in_each_frame():
    images = replace(EMPTY, noise=3).clip(3).images
    np.testing.assert_allclose(np.cov(images.reshape(3, -1)), 9 * np.eye(3), atol=0.4)


def test_targets_hover_wander_and_sway():
    still = {"position": (45, 65), "speed": 0, "size": 1}
    targets = [Target(**still), *[Target(wander=0.3, **still)] * 200, *[Target(sway=2, **still)] * 200]
    paths = places(replace(EMPTY, targets=targets).clip(50).truth).reshape(50, -1, 2) - (45, 65)
    assert abs(paths[:, 0]).max() < 1e-9
    assert np.diff(paths[:, 1:201], axis=0).std() == pytest.approx(0.3, rel=0.03)
    assert paths[[0, -1], 201:].std(axis=(1, 2)) == pytest.approx(2, rel=0.12)


def test_the_truth_lists_only_what_can_be_seen():
    targets = [Target(position=(5, 1), velocity=(0, -1)), Target(speed=0, first_frame=2, last_frame=3)]
    truth = replace(EMPTY, targets=targets).clip(6).truth
    assert truth[["frame", "track"]].tolist() == [(0, 0), (1, 0), (2, 1), (3, 1)]


@pytest.mark.parametrize("formation", ["flock", "line", "wedge"])
def test_a_group_travels_together(formation):
    members = [Target(label=0)] * 5 + [Target(label=1, amplitude=90, size=4)] * 2
    group = Group(members, formation=formation, spacing=10, position=(45, 65), velocity=(0.5, 1))
    first, second = (frame.truth for frame in replace(EMPTY, groups=[group]).frames(2))
    assert first[["class", "group", "amplitude"]].tolist() == [(0, 0, 60)] * 5 + [(1, 0, 90)] * 2
    np.testing.assert_allclose(places(second) - places(first), [(0.5, 1)] * 7)
    assert 6 < spatial.distance.pdist(places(first)).min() < 11


def test_a_scene_repeats_after_pickling_and_on_any_threads():
    scene = Scene(SHAPE, groups=[Group([Target(sway=1)] * 3)], foreground=0.2, **MOVING)
    clip, again = scene.clip(3, threads=1), pickle.loads(pickle.dumps(scene)).clip(3, threads=8)
    assert [x.tobytes() for x in clip] == [x.tobytes() for x in again]
    assert (clip.images != replace(scene, seed=1).clip(3).images).any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (37, 2)])
def test_tiny_scenes_and_long_pans_stay_finite(shape):
    assert np.isfinite(Scene(shape, pan=(900, -5000), zoom=-0.5, foreground=1).clip(20).images).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": (5, 0)}, "each side"),
        ({"shape": (5, 5, 5)}, "rows, cols"),
        ({"pan": (np.nan, 0)}, "pan must be"),
        ({"targets": -1}, "number of targets"),
        ({"targets": [Target(size=0)]}, "size must be"),
        ({"groups": [Group([], formation="ring")]}, "'ring' is not one of flock, line, wedge"),
        ({"hot_pixels": 10**6}, "hot_pixels must be"),
        ({"background": np.full((3, 3), np.nan)}, "background must be finite"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        replace(EMPTY, **options).frames()


@pytest.mark.parametrize("name", ["clip.tif", "clip.npy"])
def test_simulate_writes_the_scene_and_its_truth(tmp_path, name):
    path = tmp_path / name
    assert (
        main(
            [
                "simulate",
                str(path),
                *["--frames", "3", "--shape", "90", "130", "--pan", "0", "-1.5", "--seed", "2"],
            ]
        )
        == 0
    )
    clip = Scene(SHAPE, pan=(0, -1.5), seed=2).clip(3)
    images = np.load(path) if name.endswith("npy") else [still.pixels for still in io.read_frames(path)]
    np.testing.assert_array_equal(images, clip.images.round())
    truth = io.read_truth(tmp_path / "clip.csv")
    assert list(truth) == [(io.image_name(path), frame) for frame in range(3)]
    np.testing.assert_allclose(places(np.concatenate(list(truth.values()))), places(clip.truth), atol=1e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [("a.png", "must end in"), ("a.tif --noise nan", "noise must be"), ("a.tif --truth no/b.csv", "folder")],
)
def test_simulate_leaves_nothing_behind_after_an_error(tmp_path, monkeypatch, capsys, line, message):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", *line.split()]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
