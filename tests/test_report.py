import base64
import io
import json
import pickle
import re
import shutil

import numpy as np
import pytest
from PIL import Image

import dimtarget as dt
from dimtarget.report import Report

MARKUP = '</script><img src=x onerror="document.title=1"><!-- $data &amp; птица'
COLUMNS = [("row", "f8"), ("col", "f8"), ("score", "f8"), ("track", "i8")]
IMAGE = np.random.default_rng(0).normal(size=(50, 80))


def table(*rows):
    return np.array(list(rows), COLUMNS)


def data_of(report, **options):
    return json.loads(re.search(r'application/json">(.*?)</script>', report.html(**options))[1])


def clip(frames=12, name="clip.mp4", **options):
    """Track 0 moves and scores 20 and more, track 1 hovers at 7.5, and frame 5 has a row of 6.2."""
    report = Report(**options)
    for frame in range(frames):
        rows = [(10, 5 + 2 * frame % 70, 20 + frame, 0), (40, 60, 7.5, 1), (25, 30, 6.2, -1)]
        report.add(IMAGE, table(*rows[: 2 + (frame == 5)]), name=name)
    return report


@pytest.mark.parametrize(("row", "col"), [(20.3, 60.6), (0, 79)])
def test_chip_is_centred_on_its_detection(row, col):
    image, report = IMAGE.copy(), Report()
    image[round(row), round(col)] = 50
    report.add(image, table((row, col, 9, -1)))
    url = data_of(report)["detections"][0]["chip"]
    chip = np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("L"))
    assert np.argwhere(chip == 255).tolist() == [[10, 10]]


def test_a_hot_pixel_shows_as_a_spike():
    image, report = IMAGE.copy(), Report()
    image[20, 60] = 50
    report.add(image, dt.detect(image))
    assert [row["flags"] for row in data_of(report)["detections"]] == [["spike"]]


def test_limits_keep_the_strongest_and_leave_the_counts_exact():
    scores = 6 + np.random.default_rng(0).exponential(2, (100, 5))
    report = Report(max_detections=30, max_tracks=7, max_pictures=10)
    for frame, five in enumerate(scores):
        report.add(IMAGE, table(*((9, 9, s, i) for i, s in enumerate(five))), name=str(frame), mask=IMAGE > 1)
    run, best = data_of(report), sorted(scores.ravel(), reverse=True)
    assert [d["score"] for d in run["detections"]] == best[:30]
    assert [track["best"]["score"] for track in run["tracks"]] == best[:7]
    assert [picture["frame"] for picture in run["pictures"]] == list(range(0, 100, 16))
    assert run["seen"] == [np.sum(scores >= stop) for stop in run["stops"]]
    assert (run["trackCount"], run["pixels"]) == (500, 100 * np.sum(IMAGE <= 1))


def test_a_track_that_starts_too_weak_for_the_list_keeps_its_history():
    report = Report(max_tracks=1)
    for score in 6, 7, 30:
        report.add(IMAGE, table((9, 9, 20, 0), (30, 30, score, 1)))
    (track,) = data_of(report)["tracks"]
    assert (track["best"]["track"], track["best"]["frame"], track["count"]) == (1, 2, 3)


def test_memory_does_not_grow_with_the_clip():
    def size(frames):
        report = Report(max_detections=20, max_tracks=20, max_pictures=4)
        for frame in range(frames):
            report.add(IMAGE, table((9, 9, 7, 0), (20, 20, 8, 1 + frame)))
        return len(pickle.dumps(report))

    assert size(1024) < 1.05 * size(256)


def test_a_long_track_keeps_its_ends_and_its_last_class():
    report = Report()
    for frame in range(300):
        row = (9, frame / 4, 7, 2, "bird" if frame < 200 else "drone", frame / 299)
        report.add(IMAGE, np.array([row], [*COLUMNS, ("class", "U5"), ("probability", "f4")]))
    (track,) = data_of(pickle.loads(pickle.dumps(report)))["tracks"]
    assert (track["path"][0], track["path"][-1]) == ([0, 9, 0], [299, 9, 74.75])
    assert (track["count"], track["class"], track["probability"]) == (300, "drone", 1)


def test_classes_stay_with_their_clip():
    report, classes = clip(name="a"), np.array([(0, "bird")], [("track", "i8"), ("class", "U4")])
    report.add(IMAGE, table((9, 9, 50, 0)), name="b", frame=0)
    assert [t.get("class") for t in data_of(report, classes={"a": classes})["tracks"]] == [None, "bird", None]
    with pytest.raises(ValueError, match="several clips"):
        report.html(classes=classes)


def test_bad_input_changes_nothing(tmp_path):
    report = clip()
    before = report.html()
    with pytest.raises(ValueError, match="'score' of finite"):
        report.add(IMAGE, table((1, 1, np.nan, 0)))
    with pytest.raises(ValueError, match="image must be"):
        report.add(np.zeros(4), table())
    assert report.html() == before
    with pytest.raises(ValueError, match="pfa"):
        Report(pfa=0)
    (source := tmp_path / "clip.mp4").write_text("video")
    with pytest.raises(ValueError, match="is an input"):
        report.write(source, inputs=[source])


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for argument in "--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,1400":
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


class Page:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [element.text for element in self.all(selector) if element.is_displayed()]

    def press_right(self, selector, times):
        self.all(selector)[0].send_keys("\ue014" * times)


@pytest.fixture
def show(browser, tmp_path):
    def show(report, **options):
        report.write(tmp_path / "page.html", **options)
        browser.get((tmp_path / "page.html").as_uri())
        return Page(browser)

    yield show
    assert browser.get_log("browser") == []  # script errors and refused requests come here


def test_slider_filters_the_whole_page(show):
    page = show(clip())
    assert page.texts(".counts dd") == ["25", "0.048"]
    assert [len(page.texts(part)) for part in ("#chips button", "#tracks tr", "#frame g circle")] == [
        25,
        2,
        2,
    ]
    page.press_right("#slider", 10)
    assert page.texts("#score, .counts dd") == ["7.0", "24", "0.0048"]
    page.press_right("#slider", 6)
    assert [len(page.texts(part)) for part in ("#chips button", "#tracks tr", "#frame g circle")] == [
        12,
        1,
        1,
    ]
    assert page.texts("#omitted") == []


def test_chips_rings_and_tracks_select(show):
    page = show(clip())
    page.all("#order")[0].click()
    page.all("#chips button")[0].click()
    assert page.texts("#frame-name") == ["clip.mp4, frame 5"]
    assert page.texts("#facts dd")[:3] == ["6.2", "25.00", "30.00"]
    page.press_right("#scrubber", 2)
    page.all("#frame g circle")[0].click()
    assert page.texts("#facts dd")[:3] == ["27.0", "10.00", "19.00"]
    page.all("#tracks tr")[1].click()
    assert page.texts("#facts dd")[:3] == ["7.5", "40.00", "60.00"]


def test_names_stay_text(show):
    classes = np.array([(0, MARKUP, 0.87)], [("track", "i8"), ("class", "U99"), ("probability", "f8")])
    page = show(clip(name=MARKUP, title=MARKUP), classes=classes)
    assert page.browser.title == f"{MARKUP} - dimtarget"
    assert page.texts("#tracks tr:first-child td")[1:] == [
        MARKUP,
        "0",
        MARKUP,
        "87%",
        "0 to 11",
        "12",
        "2.00",
        "31.0",
    ]
    assert all(image.get_property("naturalWidth") == 21 for image in page.all("img"))


def test_page_says_what_it_left_out(show):
    page = show(clip(200, max_detections=150, max_tracks=1, max_pictures=50))
    (note,) = page.texts("#omitted")
    assert all(part in note for part in ("150 of 401 detections", "1 of 2 tracks", "One frame in 4"))
    assert "not pictured" in page.texts("#frame-note")[0]
    page.all("#more")[0].click()
    assert (len(page.all("#chips button")), page.texts("#more")) == (150, [])


@pytest.mark.parametrize("frames", [0, 1])
def test_a_run_without_detections(show, frames):
    report = Report(pfa=3e-5)
    for _ in range(frames):
        report.add(IMAGE, table())
    page = show(report)
    assert page.texts("#score, #seen, #chip-count") == ["4.5", "0", "none at this score"]
    assert len(page.all("#frame image")) == frames
