import csv
import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from dimtarget import io

HEADER = "image,row,col,height,width\n"
BOXES = HEADER + "a,10.5,1200.25,2,3\nb,7,8,1,1\n"
FLOATS = ["row", "col", "score", "amplitude", "flux", "size", "position_error"]
FOUND = np.array(
    [(2, 8191.123, 0.25, 6.5, -3e-12, 4e12, 1.9, 0.05, -1, 5)],
    [("frame", "i8"), *((name, "f4") for name in FLOATS), ("track", "i8"), ("flags", "u4")],
)


def read_boxes(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "truth.csv"
    path.write_bytes(text.encode(encoding))
    return {key: [row[:4] for row in table.tolist()] for key, table in io.read_truth(path).items()}


@pytest.mark.parametrize(
    "text",
    [
        BOXES,
        "\ufeff" + BOXES.replace("\n", "\r\n"),
        BOXES.replace(",", "\t"),
        BOXES.replace(",", ";"),
        BOXES.replace(",", ";").replace(".", ","),
        BOXES.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        BOXES.replace("1200.25", '"1,200.25"'),
        BOXES.replace("1200", "1'200"),
        BOXES.replace("1200", "1 200"),
        BOXES.replace(",", ";").replace(".", ",").replace("1200", "1\N{NO-BREAK SPACE}200"),
        BOXES.replace("\n", "\r"),
        BOXES.replace("10.5", '"10,5"').replace("1200.25", '"1200,25"'),
        BOXES.replace(HEADER, HEADER.upper()).replace(",", " , "),
        "Targets; first run,,\n\n" + BOXES.replace("\n", "\n,,,,\n\n"),
        "note,width,height,col,row,image\nx,3,2,1200.25,10.5,run\\a.PNG\n,1,1,8,7,run/b.tif\n",
    ],
)
def test_boxes_as_spreadsheets_save_them(tmp_path, text):
    assert read_boxes(tmp_path, text) == {("a", 0): [(10.5, 1200.25, 2, 3)], ("b", 0): [(7, 8, 1, 1)]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named row"),
        ("row,col,height,width\n", "no column named image or frame"),
        ("image;row;col;width\n", "no column named height;"),
        ("image,row,row,col,height,width\n", "two columns are named row"),
        (HEADER + "a,1,x,1,1\n", "line 2: col is 'x'"),
        (HEADER + "a,1,1_0,1,1\n", "line 2: col is '1_0'"),
        (HEADER + "a,1,1 2,1,1\n", "line 2: col is '1 2'"),
        (HEADER + "a,1,nan,1,1\n", "line 2: col needs a finite number"),
        (HEADER + "a,1,2\n", "line 2: height needs"),
        (BOXES + "Total,17.5,1208.25,3,4\n", "line 4: a row of totals"),
        (HEADER + "a,1,2,0,1\n", "must be positive"),
        (HEADER + ",1,2,1,1\n", "image name is missing"),
        (HEADER + "a,10,5,20,5,2,3\n", "more cells than the header"),
        (HEADER + 'a,"1,200",2,1,1\n', "1,200 could be a decimal or thousands"),
        (HEADER + "x/a,1,2,1,1\ny/a,1,2,1,1\n", "share the name"),
        ("image;row;col;height;width\na;1.200;2;1;1\n", "1.200 could be a decimal or thousands"),
        ("image;row;col;height;width\na;1,5;2.5;1;1\n", "other numbers have a decimal comma"),
        ("frame," + HEADER + "0.5,a,1,2,1,1\n", "frame must be a whole number"),
    ],
)
def test_bad_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_boxes(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["a", "é", "Größe", "año 5°", "señal€"])
@pytest.mark.parametrize("padding", ["", "\n"])
def test_encodings(tmp_path, caplog, encoding, name, padding):
    boxes = read_boxes(tmp_path, f"{HEADER}{name},1,2,3,4\n{padding}", encoding)
    assert boxes == {(name, 0): [(1, 2, 3, 4)]}
    assert ("read as windows-1252" in caplog.text) == (encoding == "cp1252" and name != "a")


def test_utf8_is_never_taken_for_another_encoding(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(100):
        letters = rng.integers(0xA1, rng.choice([0x100, 0x500, 0x9000]), rng.integers(1, 40))
        name = "a" + "".join(map(chr, letters)) + "z"
        assert list(read_boxes(tmp_path, f"{HEADER}{name},1,2,3,4\n")) == [(name, 0)]


def test_frame_column_and_a_dot_in_the_name(tmp_path):
    boxes = read_boxes(tmp_path, "frame," + HEADER + "3,v1.2,1.125,2,1,1\n")
    assert boxes == {("v1.2", 3): [(1.125, 2, 1, 1)]}


def test_masks_give_boxes_and_centroids(tmp_path):
    mask = np.zeros((9, 12), np.uint8)
    Image.fromarray(mask).save(tmp_path / "empty.png")
    mask[[1, 1, 1, 2], [4, 5, 6, 7]] = 1  # the last pixel joins at a corner
    mask[7, 0] = 255
    Image.fromarray(mask).save(tmp_path / "a.png")
    truth = {key: table.tolist() for key, table in io.read_truth(tmp_path).items()}
    assert truth == {("a", 0): [(1.5, 5.5, 2, 4, 1.25, 5.5), (7, 0, 1, 1, 7, 0)], ("empty", 0): []}


@pytest.mark.parametrize(
    "name", ["a.png", 'x,"y";é.png', "=1+1.png", "-a", "+a", "@a", "'=a", "'a", "a\rb", " a\r", "Total"]
)
def test_detections_read_back_and_names_stay_text(tmp_path, name):
    path = tmp_path / "found.csv"
    io.write_detections(path, {name: FOUND, "blank.png": FOUND[:0]})
    with path.open(encoding="utf-8", newline="") as file:
        _, row = csv.reader(file)
    assert row[0][0] not in "=+-@"
    tables = io.read_detections(path)
    assert list(tables) == [name]
    assert tables[name].dtype.names == FOUND.dtype.names
    assert_allclose(tables[name].tolist(), FOUND.tolist(), rtol=1e-6)


def test_another_detectors_table_needs_four_columns(tmp_path):
    (tmp_path / "found.csv").write_text("Image;Score;Row;Col\na;1,5E+2;2;3\n")
    (row,) = io.read_detections(tmp_path / "found.csv")["a"]
    assert (row["frame"], row["row"], row["col"], row["score"], row["track"]) == (0, 2, 3, 150, -1)
    assert np.isnan(row["flux"])


def test_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "found.csv"
    path.write_text("earlier")
    with pytest.raises(TypeError), io.atomic_write(path) as stream:
        stream.writelines([b"half", None])
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_input_is_not_overwritten_under_another_name(tmp_path):
    source, link = tmp_path / "a.png", tmp_path / "link"
    source.write_text("pixels")
    link.symlink_to(source)
    with pytest.raises(ValueError, match="is an input"):
        io.write_detections(link, {str(source): FOUND})
    assert source.read_text() == "pixels"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipe_is_written_to_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        io.write_detections(pipe, {})
        assert reader.read().startswith(b"image,frame,row,col,score")
    assert pipe.is_fifo()
