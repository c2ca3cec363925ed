import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import dimtarget as dt
from dimtarget import Verifier
from dimtarget.cli import main

FIXTURES = Path(__file__).parent / "fixtures"
SIDE = 128
ROWS, COLS = np.indices((SIDE, SIDE))


def scene(seed, targets=2):
    """Round targets among bars that are just as bright, in noise too uneven to pass for Gaussian."""
    rng = np.random.default_rng(seed)
    image = 300 * ndimage.gaussian_filter(rng.normal(size=(SIDE, SIDE)), 6)
    image += rng.normal(size=(SIDE, SIDE)) * np.where(ROWS < 64, 0.5, 2)
    places = 14 + 20 * np.array(np.divmod(rng.permutation(36)[: targets + 12], 6)).T + rng.uniform(-2, 2, 2)
    for index, (row, col) in enumerate(places):
        length = 1.2 if index < targets else 2.4
        image += (
            30
            * 2 ** rng.uniform(-0.7, 1)
            * np.exp(-(((ROWS - row) / 1.2) ** 2 + ((COLS - col) / length) ** 2) / 2)
        )
    return image, np.c_[places[:targets], np.full((targets, 2), 3)]


def scenes(count, first=0):
    return tuple(zip(*map(scene, range(first, first + count)), strict=True))


def evaluated(images, truth, **options):
    return dt.evaluate([dt.detect(image, pfa=1e-4, **options) for image in images], truth)


@pytest.fixture(scope="module")
def trained():
    return Verifier.train(*scenes(90), start=None)


def test_training_learns_what_the_detector_cannot_tell_apart(trained):
    unseen = scenes(60, first=1000)
    before, after = evaluated(*unseen).pd_at(0.1), evaluated(*unseen, verifier=trained).pd_at(0.1)
    assert before < 90 and after > 97
    assert trained.report.pd_after == pytest.approx(after, abs=8)


def test_the_report_agrees_with_evaluate(trained):
    report, plain = trained.report, evaluated(*scenes(90))
    assert (report.frames, report.targets) == (90, 180)
    assert report.pd_before == pytest.approx(plain.pd_at(0.1), abs=1)
    assert report.pd_limit == pytest.approx(plain.pd, abs=1)


def test_the_report_is_held_out():
    images, _ = scenes(45)
    rng = np.random.default_rng(0)
    peaks = [rng.choice(dt.detect(image, pfa=1e-4), 2, replace=False) for image in images]
    arbitrary = [np.c_[rows["row"], rows["col"], np.ones((2, 2))] for rows in peaks]
    verifier = Verifier.train(images, arbitrary, start=None, trees=600, leaves=16)
    assert verifier.report.pd_after < 15 < 60 < evaluated(images, arbitrary, verifier=verifier).pd_at(0.1)


@pytest.mark.parametrize("pfa", [3e-5, 1e-5])
def test_a_trained_verifier_holds_the_rate_on_frames_like_its_own(trained, pfa):
    result = evaluated(*scenes(200, first=2000), verifier=trained)
    seen = np.sum(result.false_scores >= -np.log10(pfa))
    assert 0.4 < seen / (pfa * 200 * SIDE**2) < 2


def test_unlabelled_targets_do_not_put_a_strict_rate_out_of_reach():
    images, truth = scenes(90)
    verifier = Verifier.train(
        images, [boxes if i % 8 else boxes[:1] for i, boxes in enumerate(truth)], start=None
    )
    result = evaluated(*scenes(20, first=1000), verifier=verifier)
    assert np.median(result.target_scores) > 5.5  # the unlabelled ones alone come at a rate of 10^-5.1


def test_a_stricter_pfa_gives_the_first_rows_of_the_same_table():
    image, _ = scene(1)
    loose = dt.detect(image, pfa=1e-2, verifier="infrared")
    counts = set()
    for pfa in (1e-3, 2e-4, 3e-5, 1e-5, 1e-6, 1e-8):
        strict = dt.detect(image, pfa=pfa, verifier="infrared")
        np.testing.assert_array_equal(strict, loose[loose["score"] >= -np.log10(pfa)])
        counts.add(len(strict))
    assert len(counts) >= 4


def test_gaussian_frames_keep_their_scores_under_a_stored_verifier():
    image = np.random.default_rng(0).normal(size=(256, 256))
    image[100:102, 50:52] += 4
    plain, summary = dt.detect(image, pfa=1e-4, return_summary=True)
    assert summary.background == "gaussian" and len(plain) > 2
    np.testing.assert_array_equal(dt.detect(image, pfa=1e-4, verifier=FIXTURES / "verifier-v1.dtm"), plain)


def test_gain_level_polarity_and_threads_do_not_matter():
    image, _ = scene(2)
    expected = dt.detect(image, pfa=5e-5, verifier="infrared", threads=1)
    np.testing.assert_array_equal(dt.detect(image, pfa=5e-5, verifier="infrared", threads=3), expected)
    for changed, polarity in ((1024 * image + 5e4, "bright"), (-image, "dark")):
        found = dt.detect(changed, pfa=5e-5, verifier="infrared", polarity=polarity)
        np.testing.assert_allclose(found["score"], expected["score"], atol=0.05)


def test_the_shipped_model_is_the_default_and_is_the_packages_file():
    image, _ = scene(5)
    expected = dt.detect(image, pfa=1e-4)
    for shipped in "infrared", Path(dt.__file__).parent / "models" / "infrared.dtm":
        np.testing.assert_array_equal(dt.detect(image, pfa=1e-4, verifier=shipped), expected)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (2, 2), (5, 7), (17, 200), (70, 33)])
def test_odd_frames_give_finite_scores(shape, each_simd):
    rng = np.random.default_rng(0)
    image = rng.standard_cauchy(shape) ** 9
    image[rng.random(shape) < 0.2] = np.nan
    found = dt.detect(image, pfa=1e-3, verifier="infrared", polarity="both", spatial_dims=2)
    assert np.isfinite(found["score"]).all()


def test_a_stream_rescores_the_frame_but_not_its_change(trained):
    still, _ = scene(3)
    noise = np.random.default_rng(0).normal(size=(8, SIDE, SIDE))
    clip = still + noise + [40 * np.exp(-((ROWS - 4) ** 2 + (COLS - 10 - 5 * t) ** 2) / 2) for t in range(8)]
    assert len(dt.detect(clip, pfa=1e-5, verifier=trained)) < 0.7 * len(dt.detect(clip, pfa=1e-5))
    moving = dt.detect(clip, moving_only=True)
    assert len(moving) >= 5
    np.testing.assert_array_equal(dt.detect(clip, moving_only=True, verifier=trained), moving)


def test_a_calibration_belongs_to_one_verifier(trained):
    frames = [scene(seed, targets=0)[0] for seed in range(12)]
    curve = dt.calibrate(frames, verifier=trained)
    assert len(dt.detect(scene(20)[0], pfa=1e-5, verifier=trained, threshold=curve)) >= 1
    for other in (None, "infrared"):
        with pytest.raises(ValueError, match=r"fitted with .*verifier"):
            dt.detect(frames[0], verifier=other, threshold=curve)


def test_training_takes_generators_and_masks_on_any_thread_count():
    images, truth = scenes(12)
    masks = [sum((abs(ROWS - r) < 1.5) & (abs(COLS - c) < 1.5) for r, c, *_ in boxes) > 0 for boxes in truth]
    first = Verifier.train(np.stack(images), truth, threads=1, trees=20)
    second = Verifier.train(iter(images), iter(masks), threads=3, trees=20)
    assert first._core.to_bytes() == second._core.to_bytes()


def test_variants_teach_but_are_not_reported():
    images, truth = scenes(6)
    seeds = iter(range(100, 200))

    def bars_as_targets(seed):
        image, _ = scene(seed, targets=0)
        return (
            image.T,
            [(row["col"], row["row"], 3, 3) for row in dt.detect(image, threshold="gaussian")[:12]],
            1,
        )

    plain = Verifier.train(images, truth, start=None, trees=200)
    taught = Verifier.train(
        images,
        truth,
        start=None,
        trees=200,
        variants=lambda *_: [bars_as_targets(next(seeds)) for _ in range(6)],
    )
    assert (taught.report.frames, taught.report.targets) == (6, 12)
    upright = scene(1000, targets=0)[0].T
    before, after = (
        np.median(dt.detect(upright, pfa=1e-4, verifier=v)["score"][:12]) for v in (plain, taught)
    )
    assert after > before + 0.5


def test_a_verifier_is_saved_and_pickled(trained, tmp_path):
    image, _ = scene(4)
    trained.save(path := tmp_path / "own.dtm")
    expected = dt.detect(image, pfa=1e-4, verifier=trained)
    for copy in (dt.load(path), path, str(path), pickle.loads(pickle.dumps(trained))):
        np.testing.assert_array_equal(dt.detect(image, pfa=1e-4, verifier=copy), expected)


def test_the_fixture_still_tells_targets_from_bars():
    assert evaluated(*scenes(20, first=1000), verifier=FIXTURES / "verifier-v1.dtm").pd_at(0.1) > 85


def test_the_fixture_can_be_refined_and_saved(tmp_path):
    Verifier.train(*scenes(30), start=FIXTURES / "verifier-v1.dtm", trees=30).save(tmp_path / "new.dtm")
    assert evaluated(*scenes(20, first=1000), verifier=tmp_path / "new.dtm").pd_at(0.1) > 85
    assert dt.load(FIXTURES / "verifier-v1.dtm").to_bytes() == (FIXTURES / "verifier-v1.dtm").read_bytes()


def test_other_features_are_refused(tmp_path):
    content = bytearray((FIXTURES / "verifier-v1.dtm").read_bytes()[:-4])
    content[32] = 3
    (tmp_path / "new.dtm").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    with pytest.raises(ValueError, match="version 3 of the features"):
        dt.load(tmp_path / "new.dtm")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"verifier": "infared"}, "must be 'infrared' or a model file"),
        ({"verifier": 3}, "must be 'infrared', a Verifier or its file"),
        ({"verifier": FIXTURES / "tree-v1.dtm"}, "not Tree"),
        ({"verifier": "infrared", "size": 3}, "cannot go with size"),
        ({"verifier": "infrared", "predictor": "smooth"}, "cannot go with"),
    ],
)
def test_a_bad_verifier_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        dt.detect(np.zeros((9, 9)), **options)


IMAGES, TRUTH = scenes(4)


@pytest.mark.parametrize(
    ("images", "truth", "options", "message"),
    [
        (IMAGES, TRUTH[:3], {}, "more images than entries of truth"),
        (IMAGES[:2], TRUTH[:2], {}, "at least 3 images"),
        (IMAGES, [[]] * 4, {}, "holds no target"),
        (IMAGES, [*TRUTH[:3], [(500, 9, 3, 3)]], {}, "image 3: the box at row 500, col 9 lies outside"),
        (IMAGES, [np.ones((9, 9), bool)] * 4, {}, r"image 0: .*mask of shape \(9, 9\)"),
        (IMAGES, [[(1, 1, 1, 1)]] * 4, {}, "no peak on any of the 4 targets"),
        (IMAGES, TRUTH, {"trees": 0}, "trees must be from 1"),
        (IMAGES, TRUTH, {"leaves": 0}, "leaves must be"),
        (IMAGES, TRUTH, {"variants": lambda *pair: [(*pair, np.nan)]}, "weight must be above 0"),
        (
            np.random.default_rng(0).normal(size=(4, SIDE, SIDE)) + 20 * (np.hypot(ROWS - 9, COLS - 9) < 1),
            [[(9, 9, 1, 1)]] * 4,
            {},
            "too few false peaks",
        ),
    ],
)
def test_bad_training_input_is_named(images, truth, options, message):
    with pytest.raises(ValueError, match=message):
        Verifier.train(images, truth, **options)


@pytest.fixture
def labelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    lines = ["image,row,col,height,width"]
    for index, (image, boxes) in enumerate(zip(*scenes(12), strict=True)):
        tifffile.imwrite(f"frames/{index:02}.tif", image)
        lines += [",".join([f"{index:02}", *map(str, box)]) for box in boxes]
    Path("truth.csv").write_text("\n".join(lines))


@pytest.mark.usefixtures("labelled")
def test_the_command_trains_what_the_function_does(capsys):
    assert main(["train", "frames", "--truth", "truth.csv", "-o", "own.dtm"]) == 0
    expected = Verifier.train(*scenes(12))
    assert capsys.readouterr().out == f"{expected.report}\n"
    assert Path("own.dtm").read_bytes() == expected._core.to_bytes()

    assert main(["train", "frames", "--truth", "truth.csv", "-o", "own.dtm", "--start", "own.dtm"]) == 1
    assert "is an input and is not overwritten" in capsys.readouterr().err
    assert Path("own.dtm").read_bytes() == expected._core.to_bytes()


@pytest.mark.usefixtures("labelled")
def test_the_command_refuses_truth_for_other_images(capsys):
    Path("truth.csv").write_text("image,row,col,height,width\nelsewhere,5,5,3,3")
    assert main(["train", "frames", "--truth", "truth.csv", "-o", "own.dtm"]) == 1
    assert "names none of the images" in capsys.readouterr().err
    assert not Path("own.dtm").exists()
