"""Detection quality of dimtarget beside classical detectors."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_auc_score

import dimtarget as dt
from common import Data, grey_frames, print_table, run
from dimtarget import io
from dimtarget.evaluation import evaluate
from peers import QUALITY_PEERS, Finder, Image, MedianDifference, RunningDifference, global_rx

STILL_SETS = ("sirst-test", "irstd1k-check")
CLIP_SETS = ("aircraft", "thermal-clips")
AMPLITUDES = (4, 8, 16, 32, 64)
RATES = (1e-4, 1e-5, 1e-6)
POINT_SIGMA = 0.8

# The rate is loose so that the scorer places the threshold, as it does for the peers.
FINDERS: dict[str, Finder] = {"dimtarget": lambda image: dt.detect(image, pfa=1e-4), **QUALITY_PEERS}


def stills(data: Data) -> None:
    """Real targets, labelled by the publishers of each set."""
    at_allowance: dict[str, list[float]] = {name: [] for name in FINDERS}
    at_defaults = {}
    for folder in STILL_SETS:
        images = data.images(f"{folder}/images")
        labels = io.read_truth(data.folder / folder / "truth.csv")
        truth: list[ArrayLike] = [labels.get(io.FrameKey(name), []) for name in images]
        for name, find in FINDERS.items():
            at_allowance[name].append(evaluate(map(find, images.values()), truth).pd_at(0.1))
        result = evaluate([dt.detect(image) for image in images.values()], truth)
        at_defaults[folder] = (result.pd, result.false_per_frame)
    print_table("Pd in percent at 0.1 false detections a frame", STILL_SETS, at_allowance, digits=1)
    print_table("dimtarget with no option set", ["Pd", "false a frame"], at_defaults, digits=2)


def fluorescence(data: Data) -> None:
    """Spots in microscope images, as an expert marked them."""
    labels, rows = io.read_truth(data.folder / "fluorescence/truth.csv"), {}
    for name, image in data.images("fluorescence/images").items():
        truth = labels[io.FrameKey(name)]
        loose = evaluate([dt.detect(image, pfa=1e-3)], [truth])
        rows[name] = (evaluate([dt.detect(image)], [truth]).pd, loose.pd_at(len(truth) // 10))
    print_table("Pd in percent", ["with no option set", "at one false row for ten spots"], rows, digits=1)


def faint(data: Data) -> None:
    """Points added to real backgrounds."""
    clean = [image.astype(np.float32) for image in data.images("backgrounds").values()]
    levels = {
        name: evaluate(map(find, clean), [[]] * len(clean)).threshold_at(1) for name, find in FINDERS.items()
    }
    rows: dict[str, list[float]] = {name: [] for name in FINDERS}
    for amplitude in AMPLITUDES:
        rng = np.random.default_rng(amplitude)
        images, truth = zip(*(_plant(image, amplitude, rng) for image in clean), strict=True)
        for name, find in FINDERS.items():
            scores = evaluate(map(find, images), truth).target_scores
            rows[name].append(100 * float(np.mean(scores > levels[name])))
    title = "Pd in percent by peak in grey levels, at one false detection a clean frame"
    print_table(title, map(str, AMPLITUDES), rows, digits=1)


def rate(data: Data) -> None:
    """Target-free frames. No peer takes a rate."""
    rng, frames = np.random.default_rng(0), data.limit or 60
    kinds: dict[str, Sequence[Image]] = {
        "white noise": [rng.standard_normal((512, 512)) for _ in range(frames)],
        "correlated noise": [_correlated_field(512, rng) for _ in range(frames)],
        "real backgrounds": list(data.images("backgrounds").values()),
    }
    rows = {
        kind: [
            sum(len(dt.detect(image, pfa=pfa)) for image in images) / (pfa * sum(x.size for x in images))
            for pfa in RATES
        ]
        for kind, images in kinds.items()
    }
    print_table("False detections seen over those asked for", (f"pfa {p:.0e}" for p in RATES), rows, digits=2)


def clips(data: Data) -> None:
    """Real clips, whose first 10 frames are not scored."""
    streams: dict[str, Callable[[], Finder]] = {
        "dimtarget": lambda: dt.Detector(pfa=1e-4).push,
        "median difference": MedianDifference,
        "running mean": RunningDifference,
        "LoG + ring CFAR": lambda: QUALITY_PEERS["LoG + ring CFAR"],
    }
    rows: dict[str, list[float]] = {name: [] for name in streams}
    for folder in CLIP_SETS:
        found: dict[str, list[NDArray[Any]]] = {name: [] for name in streams}
        truth: list[ArrayLike] = []
        for table in sorted((data.folder / folder).glob("*.csv"))[: data.limit]:
            video = table.with_suffix(".mp4")
            frames = list(io.frames(video if video.exists() else table.with_suffix("")))
            boxes = {key.frame: value for key, value in io.read_truth(table, clip=table.stem).items()}
            truth += [boxes.get(i, []) for i in range(10, len(frames))]
            for name, start in streams.items():
                found[name] += list(map(start(), frames))[10:]
        for name in streams:
            rows[name].append(evaluate(found[name], truth).pd_at(0.1))
    print_table("Pd in percent at 0.1 false detections a frame", CLIP_SETS, rows, digits=1)


def daylight(data: Data) -> None:
    """The daylight clips that were not trained on, in grey, for targets of both polarities."""
    found: list[NDArray[Any]] = []
    truth: list[ArrayLike] = []
    for path in sorted((data.folder / "visible-clips").glob("*.mp4"))[1::2][: data.limit]:
        rows = list(map(dt.Detector(pfa=1e-4, polarity="both").push, grey_frames(path)))
        boxes = io.read_truth(path.with_suffix(".csv"))
        found += rows[10:]
        truth += [boxes.get(io.FrameKey(path.stem, i), []) for i in range(10, len(rows))]
    print_table(
        "Pd in percent at 0.1 false a frame",
        ["daylight"],
        {"dimtarget": [evaluate(found, truth).pd_at(0.1)]},
        1,
    )


def cubes(data: Data) -> None:
    """Hyperspectral scenes."""
    maps: dict[str, Callable[[Image], Image]] = {
        "dimtarget": partial(dt.score_map, channel_axis=-1),
        "global RX": global_rx,
    }
    rows = {
        name: [
            float(
                np.mean([roc_auc_score(c["truth"].ravel(), score(c["cube"]).ravel()) for c in data.cubes()])
            )
        ]
        for name, score in maps.items()
    }
    print_table("Anomaly maps", ["mean AUC"], rows, digits=3)


def _plant(clean: Image, amplitude: float, rng: np.random.Generator) -> tuple[Image, NDArray[np.float64]]:
    """Add Gaussian points on a jittered grid, and round to grey levels. Gives the image and its boxes."""
    image, boxes = clean.copy(), []
    rows, cols = np.ogrid[-3:4, -3:4]
    for grid_row in range(50, image.shape[0] - 40, 100):
        for grid_col in range(50, image.shape[1] - 40, 130):
            row, col = rng.integers(-20, 20, 2) + np.array([grid_row, grid_col])
            down, right = rng.uniform(-0.5, 0.5, 2)
            shape = np.exp(-((rows - down) ** 2 + (cols - right) ** 2) / (2 * POINT_SIGMA**2))
            image[row + rows, col + cols] += amplitude * shape
            boxes.append((row + down, col + right, 1, 1))
    return image.round(), np.array(boxes)


def _correlated_field(side: int, rng: np.random.Generator, rho: float = 0.9, noise: float = 0.01) -> Image:
    """A separable first-order autoregressive field of unit variance, plus white noise of variance `noise`."""
    along_axis = (1 - rho**2) / (1 + rho**2 - 2 * rho * np.cos(2 * np.pi * np.fft.fftfreq(side)))
    gain = np.sqrt(np.outer(along_axis, along_axis) + noise)
    return np.fft.ifft2(gain * np.fft.fft2(rng.standard_normal((side, side)))).real


if __name__ == "__main__":
    run(__doc__, [stills, fluorescence, faint, rate, clips, daylight, cubes])
