import numpy as np
import pytest
from PIL import Image

import dimtarget as dt
from dimtarget import io

BOX = "1 0.25 0.5 0.1 0.2\n"  # columns 8 to 11 and rows 4 and 5 of a 10 x 40 image
TARGET = (4.5, 9.5, 2, 4, 4.5, 9.5)


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def listed(truth):
    return {key: table.tolist() for key, table in truth.items()}


@pytest.fixture
def pictures(tmp_path):
    (tmp_path / "run").mkdir()
    for name in ("f2", "f10", "f11"):
        Image.new("L", (40, 10)).save(tmp_path / "run" / f"{name}.png")
    return tmp_path / "run"


@pytest.fixture
def stack(tmp_path):
    np.save(tmp_path / "clip.npy", np.zeros((3, 10, 40)))
    return tmp_path / "clip.npy"


def test_clip_tables_are_named_as_their_clips(tmp_path):
    header = "Frame,row,col,height,width"
    write(tmp_path, {"a.csv": f"{header},class\n3,4.5,9.5,2,4,bird\n", "b.csv": f"{header}\n0,4.5,9.5,2,4\n"})
    truth = io.read_truth(tmp_path)
    assert listed(truth) == {("a", 3): [(*TARGET, "bird")], ("b", 0): [TARGET]}
    assert dt.evaluate([[(4, 9, 7)]], [truth["a", 3]]).hits == 1
    assert list(io.read_truth(tmp_path / "a.csv", clip="x.mp4")) == [("x", 3)]


def test_yolo_agrees_with_the_mask_of_the_same_box(tmp_path, pictures):
    labels = write(tmp_path / "labels", {"f2.txt": BOX, "f10.txt": "", "classes.txt": "bird\ndrone\n"})
    expected = {("f2", 0): [(*TARGET, "drone")], ("f10", 0): []}
    assert listed(io.read_truth(labels, images=[pictures])) == expected
    mask = np.zeros((10, 40), bool)
    mask[4:6, 8:12] = True
    np.save(tmp_path / "f2.npy", mask)
    assert listed(io.read_truth(tmp_path / "f2.npy")) == {("f2", 0): [TARGET]}


@pytest.mark.parametrize(
    "line",
    [
        "1 0.25 0.5 0.1 0.2 0.93",  # a confidence
        "1 0.25 0.5 0.1 0.2 0.93 1",  # and a track
        "1 0.25 0.5 0.1 0.2 0.93 17 bird",
        "1 0.25 0.5 0.1 0.2 0.22 0.45 2 0 0 0",  # key points
        "1 0.25 0.5 0.1 0.2 0.22 0.45 0.27 0.55",
        "1 0.25 0.5 0.1 0.2 0.22 0.45 0.9 0.27 0.55 0.8 0.93",
        "1 0.2 0.4 0.3 0.4 0.25 0.6",  # polygons
        "1 0.2 0.4 0.3 0.4 0.3 0.6 0.2 0.6",
        "1 0.25 0.4 0.3 0.5 0.28 0.6 0.22 0.6 0.2 0.5 0.93",
        "1 0.25 0.4 0.3 0.5 0.25 0.6 0.2 0.5 0.93 17",
    ],
)
def test_yolo_polygons_and_further_columns(tmp_path, pictures, line):
    (target,) = io.read_truth(write(tmp_path / "labels", {"f2.txt": line}), images=[pictures])[
        "f2", 0
    ].tolist()
    assert target[:-1] == pytest.approx(TARGET)


@pytest.mark.parametrize(
    ("line", "box"),
    [
        ("0 0.5 0.1 0.5 0.9 0.55 0.9 0.55 0.1", (4.5, 20.5, 8, 2)),
        ("0 0.9 0.8 1 0.8 1 1", (8.5, 37.5, 2, 4)),
        ("0 0.8 0 0.9 0 0.9 0.2 0 0.2 0 0", (0.5, 17.5, 2, 36)),
    ],
)
def test_a_polygon_is_not_taken_for_a_box_that_leaves_the_image(tmp_path, pictures, line, box):
    truth = io.read_truth(write(tmp_path / "labels", {"f2.txt": line}), images=[pictures])
    assert truth["f2", 0].tolist()[0][:4] == pytest.approx(box)


def test_labels_beside_the_frames_of_a_clip(pictures):
    write(pictures, {"f10.txt": BOX})
    assert listed(io.read_truth(pictures, clip=pictures)) == {("run", 1): [(*TARGET, "1")]}


@pytest.mark.parametrize(
    ("numbers", "first_frame", "frames"),
    [([0, 2], None, [0, 2]), ([1, 3], None, [0, 2]), ([2], 1, [1]), ([2], 0, [2])],
)
def test_numbered_labels_of_a_clip(tmp_path, stack, numbers, first_frame, frames):
    labels = write(tmp_path / "labels", {f"clip_{number}.txt": BOX for number in numbers})
    assert list(io.read_truth(labels, clip=stack, first_frame=first_frame)) == [("clip", n) for n in frames]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"f1.txt": BOX}, "from 0 or from 1"),
        ({"f0.txt": BOX, "f3.txt": BOX}, "the clip has 3"),
        ({"x.txt": BOX}, "end in a frame number"),
        ({"f0.txt": "0 10 5 4 2"}, "line 1: YOLO positions and sizes are shares"),
        ({"f0.txt": "0 .1 .1 .2"}, "five numbers"),
        ({"f0.txt": "0 .5 .5 .02 .02 .9 .8"}, "a triangle, or a box"),
        ({"f0.txt": "0 8 4 12 4 12 6 8 6"}, "shares of the image"),
        ({"f0.txt": BOX, "classes.txt": "bird"}, "class 1 is not among"),
    ],
)
def test_doubtful_labels_name_the_cause(tmp_path, stack, files, message):
    with pytest.raises(ValueError, match=message):
        io.read_truth(write(tmp_path / "labels", files), clip=stack)


def test_yolo_without_an_image_size(tmp_path):
    with pytest.raises(ValueError, match="needs the size"):
        io.read_truth(write(tmp_path, {"a.txt": BOX}))
