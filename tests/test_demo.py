import re

import numpy as np
import pytest
from PIL import Image

import dimtarget as dt
from dimtarget import demo as _demo
from dimtarget.cli import main


@pytest.mark.parametrize("seed", [0, 1, 2, 99])
def test_only_the_stream_finds_the_faint_target(seed):
    demo = _demo.search(seed)
    assert demo.frames_found(demo.stream).min() >= 40
    assert demo.frames_found(demo.stills)[_demo.FAINT] == 0
    # A small, lone cloud is a blob in every frame, so it counts once.
    rows, truth = dt.detect(demo.clip.images), demo.clip.truth
    apart = np.hypot(rows["row"][:, None] - truth["row"], rows["col"][:, None] - truth["col"])
    false = rows[~((apart < 4) & (rows["frame"][:, None] == truth["frame"])).any(axis=1)]
    counts = np.bincount(false["track"])
    assert np.where(counts > 15, 1, counts).sum() < 2 * demo.expected_false
    assert np.bincount(demo.clip.truth["track"]).tolist() == [80] * 5  # all stay in view


def test_the_command_reports_what_the_detector_did(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--seed", "3"]) == 0
    out = capsys.readouterr().out
    assert re.search(r"Found 5 .* missed 0", out)
    assert f" of {len(dt.detect(_demo.search(3).clip.images))} (18 expected)" in out
    (written,) = tmp_path.iterdir()
    with Image.open(written) as picture:
        assert picture.size == (1100, 530)


def test_a_detector_that_finds_nothing_is_reported_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(_demo, "detect", lambda image, **options: dt.detect(0 * image, **options))
    assert main(["demo", "-o", str(tmp_path / "demo.png")]) == 0
    assert re.search(r"Found 0 .* missed 5", capsys.readouterr().out)
