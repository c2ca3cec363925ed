import csv
import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import stats

import dimtarget as dt
from command_line import start
from dimtarget import batch, experiments
from dimtarget.cli import main
from dimtarget.experiments import _detection
from dimtarget.experiments._results import _interval

FIXTURE = Path(__file__).parent / "fixtures" / "experiment-v1.toml"
HEAD = 'version = 1\nstudy = "scenes"\n'


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def results():
    return experiments.run(FIXTURE)


def written(text, name="trial.toml"):
    Path(name).write_text(text, "utf-8")
    return name


def means(results, measure):
    return results.table["mean"][results.table["measure"] == measure]


def test_a_cell_is_what_the_detector_gives_by_hand(results):
    false = []
    for seed in range(3):
        clip = dt.fields.Scene((96, 128), targets=[dt.fields.Target(amplitude=40)] * 4, seed=seed).clip(2)
        truth = [clip.truth[clip.truth["frame"] == frame] for frame in range(2)]
        false.append(dt.evaluate(dt.detect(clip.images, pfa=1e-4), truth).false_per_frame)
    row = results.table[1]
    assert row[["amplitude", "method", "measure", "trials"]].item() == (40, "stream", "false_per_frame", 3)
    assert_allclose([row["low"], row["high"]], stats.t.interval(0.95, 2, np.mean(false), stats.sem(false)))
    assert means(results, "pd")[2] > 90
    assert str(pickle.loads(pickle.dumps(results))) == str(results)


def test_with_a_rate_of_alarms_only_confirmed_rows_are_scored():
    options = {
        "frames": 20,
        "targets": 2,
        "shape": [96, 128],
        "amplitude": 60,
        "pfa": 1e-3,
        "camera": "fixed",
    }

    def trial(**more):
        return _detection.SCENES.trial(0, _detection.SCENES.defaults() | options | more)

    every, confirmed = trial(), trial(alarms_per_hour=1, frame_rate=25)
    assert confirmed["false_per_frame"].total < every["false_per_frame"].total / 4
    assert 0 < confirmed["pd"].total <= every["pd"].total
    with pytest.raises(ValueError, match="frame_rate"):
        trial(alarms_per_hour=1)


def test_intervals_of_pooled_ratios_cover_the_truth():
    random = np.random.default_rng(0)
    targets = random.poisson(3, (1000, 40))
    hits = random.binomial(targets, random.beta(6, 4, targets.shape))
    _, low, high = np.array([_interval(trials) for trials in np.dstack([hits, targets])]).T
    assert np.mean((low < 0.6) & (high > 0.6)) == pytest.approx(0.95, abs=0.025)


def test_workers_give_the_same_table(results):
    with batch.workers(2) as pool:
        assert_array_equal(experiments.run(FIXTURE, executor=pool).table, results.table)


def test_resuming_runs_only_what_is_missing(results, monkeypatch):
    scenes = []
    monkeypatch.setattr(_detection, "Scene", lambda **scene: scenes.append(scene) or dt.fields.Scene(**scene))

    def interrupt(done, _):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        experiments.run(FIXTURE, output="out", progress=interrupt)
    assert_array_equal(experiments.run(FIXTURE, output="out").table, results.table)
    assert len(scenes) == 12
    experiments.run(written(FIXTURE.read_text().replace("200.5", "90")), output="out")
    assert len(scenes) == 18
    experiments.run(written(FIXTURE.read_text().replace("1e-4", "1e-5")), output="out")
    assert len(scenes) == 30


def test_the_command_writes_a_table_and_a_plot(results, capsys):
    assert main(["experiment", str(FIXTURE)]) == 0
    assert str(results) in capsys.readouterr().out
    rows = list(csv.DictReader(Path("experiment-v1-results/results.csv").read_text().splitlines()))
    assert [float(row["mean"]) for row in rows] == results.table["mean"].tolist()
    assert {row["method"] for row in rows} == {"stream", r"'=stills $\x$"}
    with Image.open("experiment-v1-results/results.png") as picture:
        assert picture.width > 1000
    assert_allclose(results.plot().axes[0].lines[0].get_ydata().astype(float), means(results, "pd")[::2])
    assert main(["experiment"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == experiments.shipped()


def test_labelled_files_are_found_beside_the_experiment():
    Path("set/images").mkdir(parents=True)
    for seed in range(3):
        image = np.random.default_rng(seed).normal(size=(64, 64))
        image[20, 30] += 50
        np.save(f"set/images/{seed}.npy", image)
    written("image,row,col,height,width\n0,20,30,3,3\n0,50,9,3,3\n1,20,30,3,3\n", "set/truth.csv")
    file = written(
        'version = 1\nstudy = "data"\n[options]\nimages = "images"\ntruth = "truth.csv"', "set/a.toml"
    )
    assert_allclose(experiments.run(file, output="out").table["mean"][:2], [200 / 3, 1 / 3])
    written("image,row,col,height,width\n0,20,30,3,3\n", "set/truth.csv")
    assert_allclose(experiments.run(file, output="out").table["mean"][:2], [100, 2 / 3])
    with pytest.raises(ValueError, match="is an input"):
        experiments.run(file, output="set/images")
    written("image,row,col,height,width\nother,20,30,3,3\n", "set/truth.csv")
    with pytest.raises(ValueError, match="names none of the images"):
        experiments.run(file)


@pytest.mark.parametrize(
    "option",
    [
        *(f'predictor = "{name}"' for name in _detection._PREDICTORS),
        *(f'threshold = "{name}"' for name in _detection._THRESHOLDS),
    ],
)
def test_stages_by_name_reach_the_detector(option):
    options = "seeds = 1\n[options]\nshape = [96, 128]\nframes = 1\npfa = 1e-2"
    table = experiments.run(written(f"{HEAD}{options}\n[methods.plain]\n[methods.other]\n{option}")).table
    assert table["mean"][:3].tolist() != table["mean"][3:].tolist()


def test_the_shipped_verifier_is_the_default_and_a_file_replaces_it():
    options = "seeds = 3\n[options]\nframes = 1\npfa = 1e-5\n[methods]\n"
    own = Path(__file__).parent / "fixtures" / "verifier-v1.dtm"
    methods = f"a = {{}}\nb = {{ verifier = 'infrared' }}\nc = {{ verifier_file = '{own}' }}"
    default, named, other = means(experiments.run(written(HEAD + options + methods)), "false_per_frame")
    assert default == named != other


def test_a_folder_as_one_clip():
    clip = dt.fields.Scene((96, 128), targets=[dt.fields.Target(amplitude=16, position=(40, 60))]).clip(25)
    Path("frames").mkdir()
    for frame, image in enumerate(clip.images):
        np.save(f"frames/{frame}.npy", image)
    rows = (f"{frame},{row},{col},3,3" for frame, row, col in clip.truth[["frame", "row", "col"]])
    written("\n".join(["frame,row,col,height,width", *rows]), "truth.csv")
    options = '[options]\nimages = "frames"\ntruth = "truth.csv"\none_clip = true'
    found = experiments.run(
        written(f'version = 1\nstudy = "data"\n{options}\n[grid]\nstream = [true, false]')
    )
    stream, stills = means(found, "pd")
    assert stream > 50 > stills
    assert np.isnan(found.table["low"]).all()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(encoding):
    Path("a.toml").write_text(HEAD + 'title = "Größe"\n', encoding, newline="\r\n")
    assert experiments.load("a.toml").title == "Größe"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('study = "scenes"', "version must be given"),
        ("version = 2\nnovelty = 1", "reads version 1"),
        (HEAD + "seed = 3", "did you mean 'seeds'"),
        (HEAD + "seeds = 0", "seeds must be from 1"),
        (HEAD + "seeds = 2.5", "a whole number"),
        (HEAD + "[grid]\namplitud = [1]", "did you mean 'amplitude'"),
        (HEAD + "[grid]\namplitude = 1", "must be a list"),
        (HEAD + "[grid]\namplitude = [1, 1]", "each once"),
        (HEAD + "[grid]\namplitude = []", "one or more"),
        (HEAD + "[options]\nseeds = 3", "above the first table"),
        (HEAD + "[options]\nnoise = nan", "a finite number"),
        (HEAD + "[options]\nnoise = 1,5", "line 4"),
        (HEAD + '[options]\nstream = "false"', "true or false"),
        (HEAD + '[methods.a]\npredictor = "smoth"', "did you mean 'smooth'"),
        (HEAD + "[methods.a]\npfa = 5", "method 'a', seed 0: pfa"),
        (HEAD + "[grid]\npfa = [1e-5]\n[methods.a]\npfa = 1e-4", "set both"),
        (HEAD + f"[grid]\nnoise = {[*range(101)]}\nspeed = {[*range(101)]}", "10,000 combinations"),
        (HEAD + "seeds = 400000\n[grid]\nnoise = [1, 2, 3]", "1,000,000 trials"),
        (HEAD + "title = " + "[" * 5000, "nested too deeply"),
        (HEAD + "#" * 2**20, "at most 1,048,576 bytes"),
        ('version = 1\nstudy = "data"', "needs images and truth"),
    ],
    ids=lambda value: value[-24:],
)
def test_faults_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        experiments.run(written(text))


def test_a_misspelt_shipped_name():
    with pytest.raises(ValueError, match="did you mean 'kopenkov-depth'"):
        experiments.load("kopenkov-dept")


def shipped(name, **changes):
    return experiments.run(dataclasses.replace(experiments.load(name), **changes))


@pytest.mark.parametrize(
    ("name", "changes", "measure", "expected", "tolerance"),
    [
        ("vasiliev-prediction", {"grid": {}}, "excess", [6.7, -0.3, -0.1, -0.8], [2, 0.5, 0.5, 0.5]),
        ("vasiliev-threshold", {"seeds": 3}, "inside", [97, 0], 3),
        (
            "dementiev-identification",
            {"seeds": 2, "grid": {"steps": [2]}},
            "estimate",
            [0.992, 0.8, 0.53, 0.9],
            0.01,
        ),
        ("li-tursun-residuals", {"seeds": 2, "grid": {}}, "gain", [0, 6, 6], 2),
        ("kopenkov-splits", {"seeds": 1, "grid": {"features": [2]}}, "log_splits", [3], 0.5),
        ("faint-targets", {"seeds": 1, "grid": {"amplitude": [16]}}, "pd", [85, 0], 15),
        (
            "group-recognition",
            {"seeds": 2, "grid": {}},
            "errors",
            [15.74, 10.4, 10.35, 10.41, 10.38, 10.64, 10.77, 11.12, 11.53, 11.69, 11.16, 18.6],
            0.5,
        ),
    ],
)
def test_shipped_experiments(name, changes, measure, expected, tolerance):
    np.testing.assert_array_less(abs(means(shipped(name, **changes), measure) - expected), tolerance)


@pytest.mark.parametrize(
    ("name", "grid", "expected"),
    [
        ("kopenkov-features", {"features": [2, 12]}, [0.212, 0.159]),
        ("kopenkov-depth", {"max_depth": [2]}, [0.187]),
    ],
)
def test_filter_experiments_on_the_reference_picture(name, grid, expected):
    Image.fromarray(skimage.data.camera()).save("camera.png")
    options = experiments.load(name).options | {"image": str(Path("camera.png").absolute())}
    assert_allclose(means(shipped(name, seeds=1, grid=grid, options=options), "error"), expected, atol=0.006)


def test_frames_beyond_a_clips_boxes_are_scored_only_if_declared_empty():
    clip = np.random.default_rng(0).normal(size=(10, 64, 64))
    clip[:, 20, 30] += 50
    np.save("clip.npy", clip)
    written("frame,row,col,height,width\n" + "".join(f"{t},20,30,3,3\n" for t in range(4)), "clip.csv")
    options = '[options]\nimages = "clip.npy"\ntruth = "clip.csv"\nstream = false\npfa = 1e-9\nsize = 1'
    text = f'version = 1\nstudy = "data"\n{options}\n[grid]\nunlabelled_empty = [false, true]'
    assert_allclose(means(experiments.run(written(text)), "false_per_frame"), [0, 0.6])


TINY = HEAD + 'title = "Café"\nseeds = 1\n[options]\nframes = 1\nshape = [48, 48]'


@pytest.mark.parametrize("name", ["results.csv", "results.json", "results.png"])
def test_someone_elses_results_are_not_replaced(name):
    Path("out").mkdir()
    Path("out", name).write_text("[1, 2]")
    with pytest.raises(ValueError, match=f"{name} is not dimtarget's"):
        experiments.run(written(TINY), output="out")
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {name: "[1, 2]"}


def test_a_title_beyond_the_locales_letters_is_printed(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    with start(f"experiment {written(TINY)}") as command:
        assert command.communicate()[0].startswith(rb"Caf\xe9") and command.returncode == 0
