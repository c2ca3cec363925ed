"""`dimtarget train --model tracks`."""

import numpy as np
import pytest

import dimtarget as dt
from dimtarget import fields
from dimtarget.cli import main


@pytest.fixture
def clips(tmp_path):
    members = [fields.Target(label=i % 2, size=2 + i % 2, amplitude=120) for i in range(4)]
    group = fields.Group(members, formation="line", spacing=20, position=(48, 20), velocity=(0, 1))
    for seed in range(3):
        clip = fields.Scene((96, 64), targets=0, groups=[group], horizon=1, seed=seed).clip(20)
        np.save(tmp_path / f"{seed}.npy", clip.images)
        boxes = clip.truth[["frame", "row", "col", "class"]].tolist()
        lines = [f"{frame},{row},{col},5,5,{['bird', 'drone'][label]}" for frame, row, col, label in boxes]
        (tmp_path / f"{seed}.csv").write_text("\n".join(["frame,row,col,height,width,class", *lines]))
    return tmp_path


def train(folder, paths=".", truth=".", options=""):
    output = ["-o", str(folder / "model.dtm"), *options.split()]
    return main(["train", str(folder / paths), "--truth", str(folder / truth), "--model", "tracks", *output])


def test_a_folder_of_clips(clips, capsys):
    assert train(clips) == 0
    right = np.trace(dt.load(clips / "model.dtm").confusion)
    assert f"{right} of 12 tracks got their own class.\n  six birds: taken for" in capsys.readouterr().out
    result = dt.groups.classify_tracks(dt.detect(np.load(clips / "0.npy")), dt.load(clips / "model.dtm"))
    assert result.descriptions == ("two birds and two drones",)


def test_the_model_keeps_its_rule_for_unknown(clips):
    assert train(clips, options="--least-probability 0.7 --most-novelty inf") == 0
    model = dt.load(clips / "model.dtm")
    assert (model.least_probability, model.most_novelty) == (0.7, np.inf)


def test_the_truth_of_one_clip_may_have_any_name(clips):
    (clips / "0.csv").rename(clips / "boxes.csv")
    assert train(clips, "0.npy", "boxes.csv") == 0
    assert dt.load(clips / "model.dtm").confusion.sum() == 4


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "1.csv").unlink(), "no boxes for the clip '1'"),
        (
            lambda folder: (folder / "1.csv").write_text("frame,row,col,height,width\n0,1,1,1,1"),
            "no column class",
        ),
        (lambda folder: np.save(folder / "0.npy", np.zeros((64, 64))), "0.npy is not a clip"),
    ],
)
def test_bad_input_leaves_no_model(clips, capsys, spoil, message):
    spoil(clips)
    assert train(clips) != 0
    assert message in capsys.readouterr().err
    assert not (clips / "model.dtm").exists()
