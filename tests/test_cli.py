import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import dimtarget as dt
from command_line import command_line
from dimtarget.batch import _search

SHAPE = (100, 140)
HEADER = (
    "image,frame,row,col,score,amplitude,flux,size,position_error,track,flags,"
    "track_score,pan_row,pan_col,length,width,angle\n"
)


def scene(*targets, peak=90, seed=0):
    rows, cols = np.indices(SHAPE)
    image = np.random.default_rng(seed).normal(60_000, 3, SHAPE)
    for row, col in targets:
        image += peak * np.exp(-((rows - row) ** 2 + (cols - col) ** 2) / 2)
    return image.round().astype(np.uint16)


def save(name, pixels):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(imagecodecs.png_encode(pixels))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs command lines in a folder with four images: two targets, a missed one, and a blank frame."""
    monkeypatch.chdir(tmp_path)
    for name, targets in {"a2": [(30, 100)], "a10": [(70, 20)], "missed": [], "blank": []}.items():
        save(f"images/{name}.png", scene(*targets) if targets else np.zeros(SHAPE, np.uint8))
    boxes = {"a2": (30, 100), "a10": (70, 20), "missed": (50, 50)}
    rows = [f"{name},{row},{col},1,1\n" for name, (row, col) in boxes.items()]
    Path("truth.csv").write_text("".join(["image,row,col,height,width\n", *rows]))
    for name in [*boxes, "blank"]:
        mask = np.zeros(SHAPE, np.uint8)
        if name in boxes:
            mask[boxes[name]] = 255
        save(f"masks/{name}.png", mask)
    Path("other.csv").write_text("image,row,col,score\na2.png,30,100,9\na2.png,5,5,8\na10.png,70,20,7\n")

    return command_line(capsys)


def test_detect_folder(cli):
    run = cli("detect images")
    assert (run.status, run.places) == (0, [("a2.png", 0, 30, 100), ("a10.png", 0, 70, 20)])
    assert "2 detections in 4 frames" in run.err
    assert "pfa 1e-06 (false detections per pixel and frame)" in run.err
    assert re.search(r"No rows from blank.png, missed.png: \w", run.err)
    assert cli("detect images -o found.csv").out == ""
    assert Path("found.csv").read_text() == run.out


def test_nothing_found_gives_the_header(cli):
    assert cli("detect images/blank.png")[:2] == (0, HEADER)


def test_three_counts_on_a_level_of_60000(cli):
    image = np.full(SHAPE, 60_000, np.uint16)
    image[40, 90] += 3
    save("quiet.png", image)
    assert cli("detect quiet.png").places[0] == ("quiet.png", 0, 40, 90)


def test_pages_carry_their_frame_index(cli):
    stack = np.stack([scene((30, 100)), np.zeros(SHAPE, np.uint16), scene((70, 20))])
    tifffile.imwrite("s.tif", stack, photometric="minisblack")
    assert cli("detect s.tif --stills").places == [("s.tif", 0, 30, 100), ("s.tif", 2, 70, 20)]


def test_colour_with_transparency(cli):
    alpha = np.full(SHAPE, 65535, np.uint16)
    alpha[:, :50] = 0
    save("c.png", np.dstack([*(scene((30, 100), (70, 20), seed=seed) for seed in range(3)), alpha]))
    assert cli("detect c.png").places == [("c.png", 0, 30, 100)]


def test_dark_polarity(cli):
    save("dark.png", scene((30, 100), peak=-90))
    assert cli("detect dark.png --polarity dark").places == [("dark.png", 0, 30, 100)]


def test_false_per_frame_is_spread_over_unmasked_pixels(cli):
    mask = np.zeros(SHAPE, np.uint8)
    mask[:, :40] = 255
    save("mask.png", mask)
    run = cli("detect images/a2.png images/a10.png --mask mask.png --false-per-frame 0.01")
    assert run.places == [("a2.png", 0, 30, 100)]
    assert "Expected false: 0.02, from 20,000 valid pixels at pfa 1e-06" in run.err


def test_options_reach_the_detector(cli):
    options = {"pfa": 1e-5, "size": [2, 4.5], "predictor": "smooth", "threshold": "clutter", "threads": 1}
    with mock.patch.object(_search, "search_array", wraps=_search.search_array) as detect:
        run = cli("detect --size 2,4.5 images --pfa 1e-5 --predictor smooth --threshold clutter --threads 1")
    assert run.status == 0
    assert options.items() <= detect.call_args.kwargs.items()


def test_calibrate(cli):
    for seed in range(4):
        save(f"clean/{seed}.png", np.random.default_rng(seed).normal(1000, 3, (512, 512)).astype(np.uint16))
    with mock.patch.object(_search, "search_array", wraps=_search.search_array) as detect:
        run = cli("detect images/a2.png --calibrate clean")
    assert (run.status, run.places) == (0, [("a2.png", 0, 30, 100)])
    assert not isinstance(detect.call_args.kwargs["threshold"], str)


def test_crowded_notice(cli):
    found, _ = dt.detect(scene((30, 100)), return_summary=True)
    summary = mock.Mock(valid_pixels=1, expected_false=0.1, background="clutter", crowded=True, reason="")
    with mock.patch.object(_search, "search_array", return_value=(found, summary)):
        assert re.search("Crowded: a2.png.*may be blends", cli("detect images/a2.png").err)


def test_unreadable_file_does_not_cost_the_others(cli):
    Path("images/a5.png").write_bytes(Path("images/a2.png").read_bytes()[:200])
    run = cli("detect images -o found.csv")
    assert run.status == 1
    assert "a5.png: cannot be read" in run.err and "1 of 5 files failed" in run.err
    assert [Path(name).name for name in dt.io.read_detections("found.csv")] == ["a2.png", "a10.png"]
    assert cli("evaluate images --truth truth.csv")[:2] == (1, "")


def test_interrupt_leaves_the_earlier_table(cli):
    earlier = Path("other.csv").read_text()
    with mock.patch.object(_search, "search_array", side_effect=KeyboardInterrupt):
        assert cli("detect images -o other.csv").status == 130
    assert Path("other.csv").read_text() == earlier


def test_pictures_of_files_with_one_name_are_both_kept(cli):
    assert cli("detect images/a2.png masks/a2.png --pictures out/new").status == 0
    assert {path.name for path in Path("out/new").iterdir()} == {"a2-marked.png", "a2-marked-2.png"}
    with Image.open("out/new/a2-marked.png") as picture:
        assert (np.asarray(picture) == (255, 200, 0)).all(axis=-1).any()


def test_picture_never_replaces_an_input(cli):
    shutil.copy("images/a10.png", "images/a2-marked.png")
    assert "is an input" in cli("detect images --pictures images").err
    assert Path("images/a2-marked.png").read_bytes() == Path("images/a10.png").read_bytes()


@pytest.mark.parametrize(
    "inputs", ["--truth masks", "images --truth truth.csv", "--frames 4 --truth truth.csv"]
)
def test_evaluate_table_counts_frames_without_rows(cli, inputs):
    run = cli(f"evaluate other.csv {inputs} --curve curve.csv")
    assert "Pd 33.3% at 0.1 false a frame (scores above 8)" in run.out
    assert "Pd 66.7% (2 of 3 targets), 0.25 false a frame (1 in 4 frames)" in run.out
    assert Path("curve.csv").read_text().splitlines()[::3] == [
        "threshold,pd,false_per_frame",
        "7,66.66667,0.25",
    ]


@pytest.mark.parametrize("protocol", ["box", "centroid"])
def test_evaluate_images_agrees_with_their_table(cli, protocol):
    cli("detect images --pfa 1e-4 -o found.csv")
    direct = cli(f"evaluate images --truth masks --protocol {protocol}")
    assert direct.out.startswith("Pd 66.7% at 0.1 false a frame")
    assert direct == cli(f"evaluate found.csv --truth masks --protocol {protocol}")


def test_evaluate_says_when_truth_is_left_out(cli):
    run = cli("evaluate images/a2.png --truth truth.csv")
    assert "1 of 1 targets" in run.out and "truth of 2 images" in run.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        ("detect absent.png", "absent.png: No such file"),
        ("detect empty", "no PNG"),
        ("detect truth.csv -o other.csv", "not a PNG"),
        ("detect truth.csv -o truth.csv", "is an input"),
        ("detect -o images/a2.png images/a10.png", "names an image"),
        ("detect images -o absent/found.csv", "does not exist"),
        ("detect images -o masks", "masks"),
        ("detect images --pictures truth.csv", "takes a folder"),
        ("detect images --pfa 1", "below 1"),
        ("detect images --pfa nan", "below 1"),
        ("detect images --pfa 1e-5 --false-per-frame 1", "not allowed with"),
        ("detect images/a2.png --false-per-frame 14000", "below the 14000 valid"),
        ("detect images --size 2,big", "positive number"),
        ("detect images --threads 0", "whole number"),
        ("detect images/a2.png --mask small.png", "the mask is 7 x 5 pixels, but the image is 140 x 100"),
        ("evaluate other.csv --truth truth.csv", "--frames N"),
        ("evaluate other.csv --truth truth.csv --frames 2", "name 3 frames"),
        ("evaluate other.csv --truth masks --polarity dark", "--polarity sets up a search"),
        ("evaluate other.csv --truth masks/a2.png", "'a10', which is not among the frames"),
        ("evaluate other.csv --truth masks --curve other.csv", "is an input"),
        ("evaluate small.png --truth truth.csv", "names none of the images"),
        ("evaluate images small.png --truth masks", "no mask named 'small'"),
        ("evaluate images masks --truth truth.csv", "share the name"),
        ("detect images --tracks absent/tracks.csv", "does not exist"),
        ("detect images --report absent/page.html", "does not exist"),
        ("detect images --report truth.csv", "must end in .html"),
        ("detect images -o a.csv --tracks a.csv", "a name of its own"),
        ("detect images -o a.csv --tracks a.csv.meta.json", "a name of its own"),
        ("detect images -o a.csv --tracks a.csv.journal", "a name of its own"),
        ("detect images --video a.mp4", "takes one clip"),
        ("detect images/a2.png --video a.gif", "must end in .mp4"),
        ("detect images/a2.png --clip", "give the folder of frames"),
        ("detect images/a2.png --volume", "several planes"),
        ("detect images --tile 16", "at least 128"),
        ("detect images --predictor TileLeastSquare", "did you mean TileLeastSquares?"),
        ("detect images --predictor TileLeastSquares:radios=2", "radios"),
        ("detect images --predictor TileLeastSquares:radius=big", "radius"),
        ("detect images --predictor Tree", "Tree.train"),
        ("detect images --threshold Windowed:21", "key=value"),
        ("detect images --predictor truth.csv", "truth.csv"),
        ("detect images --verifier infared", "infared"),
        ("detect images --classifier truth.csv", "truth.csv"),
        ("detect images --spectrum truth.csv", "line 1: a spectrum is a .npy array or one number a line"),
        ("detect images --adapt-weights", "needs a predictor object"),
        ("detect images --shape 4 4", "raw frames"),
        ("detect - --shape 4 4", "--dtype"),
        ("detect - --shape 4 4 --dtype u9", "--dtype"),
        ("detect - --shape 4 4 --dtype u1 --workers 2", "needs files"),
    ],
)
def test_bad_input_gives_one_line_and_changes_no_file(cli, line, message):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    save("small.png", np.zeros((5, 7), np.uint8))
    Path("empty").mkdir()
    before = files()
    run = cli(line)
    (error,) = run.err.splitlines()
    assert run.status != 0
    assert error.startswith("dimtarget: error: ") and message in error
    assert files() == before


def test_version(cli):
    assert cli("--version")[:2] == (0, f"dimtarget {dt.__version__}\n")


def test_help_does_without_the_slow_imports():
    code = "import atexit, sys, dimtarget.cli; atexit.register(lambda: print(*sys.modules)); "
    code += "dimtarget.cli.main(['--help'])"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "dimtarget.cli.detect" in modules.split()
    assert not {"scipy", "rich", "matplotlib", "av", "dimtarget.batch"} & set(modules.split())


def test_the_commands_import_nothing_private_from_other_packages():
    imported = set()
    for file in (Path(dt.__file__).parent / "cli").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names}
    assert "dimtarget.io" in imported
    assert {x for x in imported if "._" in x and not x.startswith("dimtarget.cli.")} == set()
