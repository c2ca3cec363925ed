"""Frames that the truth does not speak for are neither scored nor learned, unless declared empty."""

from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import dimtarget as dt
from command_line import command_line
from dimtarget import batch
from planting import noise, plant

SHAPE = (64, 96)
PLACES = [(30, 10 + 2 * frame) for frame in range(20)]
CLIP = np.array([plant(noise(SHAPE, seed), [place], 40, sigma=1.2) for seed, place in enumerate(PLACES)])


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The target is in all 20 frames, but has boxes only in frames 4 to 13, and none in 8."""
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", CLIP)
    lines = [f"{frame},30,{10 + 2 * frame},3,3,bird" for frame in range(4, 14) if frame != 8]
    Path("clip.csv").write_text("\n".join(["frame,row,col,height,width,class", *lines]))
    return command_line(capsys)


@pytest.mark.parametrize("inputs", ["clip.npy --pfa 1e-9", "found.csv clip.npy"])
def test_a_clip_is_scored_from_its_first_box_to_its_last(cli, inputs):
    cli("detect clip.npy --pfa 1e-9 -o found.csv")
    run = cli(f"evaluate {inputs} --truth clip.csv")
    assert "(9 of 9 targets), 0.1 false a frame (1 in 10 frames)" in run.out
    assert "note: left out 10 frames without labels, such as frame 0 of 'clip'" in run.err
    run = cli(f"evaluate {inputs} --truth clip.csv --unlabelled-empty")
    assert "(11 in 20 frames)" in run.out and not run.err


def test_only_the_frames_with_a_mask_are_scored(cli):
    Path("masks").mkdir()
    for frame in (0, 5, 10):
        mask = np.zeros(SHAPE, bool)
        mask[PLACES[frame]] = True
        np.save(f"masks/frame{frame}.npy", mask)
    result = batch.evaluate_files("clip.npy", "masks", pfa=1e-9)
    assert (result.frames, result.hits, result.false) == (3, 3, 0)


def test_truth_beyond_the_end_of_a_clip_is_refused(cli):
    np.save("clip.npy", CLIP[:12])
    for command in ("evaluate", "train -o a.dtm", "train -o a.dtm --model tracks"):
        assert "names frame 12 of 'clip'" in cli(f"{command} clip.npy --truth clip.csv").err


def test_stills_without_boxes_are_scored_as_empty_with_a_note(cli):
    for name in "ab":
        np.save(f"{name}.npy", CLIP[0])
    Path("truth.csv").write_text("image,row,col,height,width\na,30,10,3,3")
    run = cli("evaluate a.npy b.npy --truth truth.csv --pfa 1e-9")
    assert "(1 in 2 frames)" in run.out and "scored 1 image without boxes as empty, such as 'b'" in run.err


@pytest.mark.parametrize(
    ("unlabelled_empty", "boxes"), [(False, [1] * 9), (True, [0] * 4 + [1] * 4 + [0] + [1] * 5 + [0] * 7)]
)
def test_a_verifier_learns_only_from_frames_that_the_truth_mentions(cli, unlabelled_empty, boxes):
    np.save("other.npy", CLIP[0])
    with mock.patch.object(dt.Verifier, "train", lambda *both: list(zip(*both, strict=True))):
        taught = batch.train_verifier(
            ["clip.npy", "other.npy"], "clip.csv", unlabelled_empty=unlabelled_empty
        )
    assert [len(targets) for _, targets in taught] == boxes
    np.testing.assert_array_equal(taught[0][0], CLIP[0 if unlabelled_empty else 4])


@pytest.mark.parametrize(("unlabelled_empty", "frames"), [(False, range(4, 14)), (True, range(20))])
def test_tracks_beyond_the_boxes_are_not_learned_as_false(cli, unlabelled_empty, frames):
    with mock.patch.object(dt.groups.TrackClassifier, "train", lambda clips, **_: list(clips)):
        options = {"pfa": 1e-9, "unlabelled_empty": unlabelled_empty}
        ((rows, _),) = batch.train_track_classifier("clip.npy", "clip.csv", **options)
    assert rows["frame"].tolist() == list(frames)
