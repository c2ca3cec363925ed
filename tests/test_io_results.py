import json
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dimtarget as dt
from dimtarget import io

FLOATS = [(name, "f4") for name in ("row", "col", "score", "size")]
FOUND = np.array(
    [(0, 10, 20.5, 7.25, 2, 0), (4, 0.1, 300.125, 6.5, 3, -1)], [("frame", "i8"), *FLOATS, ("track", "i8")]
)
VERSION_1 = {
    "csv": (
        "image,frame,row,col,score,size,track\na.mp4,0,10.0,20.5,7.25,2.0,0\na.mp4,4,0.1,300.125,6.5,3.0,-1\n"
    ),
    "jsonl": (
        '{"image": "a.mp4", "frame": 0, "row": 10.0, "col": 20.5, "score": 7.25, "size": 2.0, "track": 0}\n'
        '{"image": "a.mp4", "frame": 4, "row": 0.1, "col": 300.125, "score": 6.5, "size": 3.0, "track": -1}\n'
    ),
    "mot": (
        "1,1,21.0000,10.5000,2.0000,2.0000,7.25,-1,-1,-1\n5,-1,300.1250,0.1000,3.0000,3.0000,6.5,-1,-1,-1\n"
    ),
}
METADATA_1 = {
    "columns": {"frame": "i8", "row": "f4", "col": "f4", "score": "f4", "size": "f4", "track": "i8"},
    "images": ["a.mp4"],
    "options": {"pfa": 1e-6, "size": [1, 2]},
    "dimtarget": "0.1.0",
    "format_version": 1,
}


@pytest.mark.parametrize("format", io.TABLE_FORMATS)
def test_version_1_is_written_and_read(tmp_path, format):
    path, beside = tmp_path / "found", tmp_path / "found.meta.json"
    io.write_detections(
        path, {"a.mp4": FOUND}, format=format, options={"pfa": 1e-6, "size": np.array([1, 2])}
    )
    assert path.read_text() == VERSION_1[format].replace("\n5,-1,", "\n5,1000001,")  # for TrackEval
    assert json.loads(beside.read_text()) == METADATA_1 | {"format": format, "dimtarget": dt.__version__}
    assert io.read_metadata(path).options == METADATA_1["options"]
    for text in (path.read_text(), VERSION_1[format]):
        path.write_text(text)
        table = io.read_detections(path)["a.mp4"]
        assert_allclose(table[list(FOUND.dtype.names)].tolist(), FOUND.tolist(), atol=1e-4)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("first", [[("plane", "f4"), *FLOATS], [("Mean speed", "f8")]])
def test_any_table_reads_back_exactly(tmp_path, name, first):
    rng = np.random.default_rng(0)
    table = np.zeros(6, [*first, ("ra", "f8"), ("id", "u8"), ("kept", "?"), ("class", "U8")])
    for column, _ in first:
        table[column] = rng.normal(size=6) * 10.0 ** rng.integers(-12, 12, 6)
    table["ra"], table["id"], table["kept"][::2] = [np.nan, *rng.uniform(0, 360, 5)], 2**64 - 1, True
    table["class"] = ["=cmd()", "007", 'a,"b"\nc', "", "Vögelein", "-1"]
    io.write_detections(tmp_path / name, {"x": table[:2], "y": table[2:]})
    back = np.concatenate(list(io.read_detections(tmp_path / name).values()))
    assert back.dtype == table.dtype
    for column in table.dtype.names:
        assert_array_equal(back[column], table[column])
    assert name != "a.csv" or ",'=cmd()" in (tmp_path / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("separator", "score"), [(", ", 0.5), (";", 0.5), (";", "0,5"), ("\t", 0.5), (" ", 0.5)]
)
def test_mot_text_of_other_programs(tmp_path, separator, score):
    (tmp_path / "clip.txt").write_text(separator.join(map(str, (3, 2, 10, 20, 4, 2, score))) + "\n\n")
    table = io.read_detections(tmp_path / "clip.txt")["clip"]
    assert table[list(FOUND.dtype.names)].tolist() == [(2, 19.5, 10.5, 0.5, 3, 1)]


def test_further_columns_without_metadata(tmp_path):
    (tmp_path / "a.csv").write_text("image;plane;row;col;score;class\na;1,5;2;3;4;bird\n")
    assert io.read_detections(tmp_path / "a.csv")["a"][["plane", "class"]].tolist() == [(1.5, "bird")]


@pytest.mark.parametrize("format", io.TABLE_FORMATS)
def test_each_frame_reaches_the_file_at_once(tmp_path, format):
    with (tmp_path / "live").open("wb") as stream:
        writer = io.DetectionWriter(stream, format=format)
        writer.write("a.mp4", FOUND[:1])
        assert (tmp_path / "live").read_text().splitlines() == VERSION_1[format].splitlines()[:-1]


@pytest.mark.parametrize(
    ("format", "image", "table", "message"),
    [
        ("csv", "a", FOUND[["row", "col"]], "earlier rows"),
        ("csv", "a", np.zeros(3), "structured"),
        ("jsonl", "a", np.zeros(1, [("v", "f4", 2)]), "one number or text"),
        ("mot", "b", FOUND, "one clip"),
    ],
)
def test_table_that_does_not_fit(format, image, table, message):
    writer = io.DetectionWriter(BytesIO(), format=format)
    writer.write("a", FOUND)
    with pytest.raises(ValueError, match=message):
        writer.write(image, table)


@pytest.mark.parametrize(("text", "message"), [('{"format_version": 2}', "version 2"), ("{", "damaged")])
def test_newer_or_damaged_metadata(tmp_path, text, message):
    io.write_detections(tmp_path / "a.csv", {"a": FOUND})
    (tmp_path / "a.csv.meta.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        io.read_detections(tmp_path / "a.csv")


def test_failed_run_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), io.detection_writer(tmp_path / "a.csv"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_mot_ids_are_positive_and_once_a_frame_as_trackeval_needs(tmp_path):
    found = np.repeat(FOUND[:1], 6)
    found["frame"], found["track"] = [0, 0, 0, 0, 1, 1], [-1, -1, 0, 10**6, 10**6, -1]
    io.write_detections(tmp_path / "a.mot", {"a": found})
    ids = np.loadtxt(tmp_path / "a.mot", delimiter=",")[:, 1]
    assert ids.min() == 1 and ids[3] == ids[4] and len(set(ids)) == 5
    assert (io.read_detections(tmp_path / "a.mot")["a"]["track"] < 0).tolist() == (
        found["track"] < 0
    ).tolist()


def test_a_txt_table_keeps_every_column(tmp_path):
    io.write_detections(tmp_path / "rows.txt", {"a.mp4": FOUND})
    assert (tmp_path / "rows.txt").read_text() == VERSION_1["csv"]
    (tmp_path / "rows.txt.meta.json").unlink()
    assert io.read_detections(tmp_path / "rows.txt")["a.mp4"]["col"].tolist() == [20.5, 300.125]


def test_only_our_own_metadata_is_replaced(tmp_path):
    for _ in range(2):
        io.write_detections(tmp_path / "a.csv", {"a": FOUND})
    (tmp_path / "b.csv.meta.json").write_text('{"camera": 7}')
    with pytest.raises(ValueError, match=r"b\.csv\.meta\.json is not dimtarget's"):
        io.write_detections(tmp_path / "b.csv", {"a": FOUND})
    assert (tmp_path / "b.csv.meta.json").read_text() == '{"camera": 7}'
    assert len(list(tmp_path.iterdir())) == 3
