"""Alarms: how soon targets are confirmed, and how often false tracks are."""

import itertools
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import dimtarget as dt
from common import Data, grey_frames, print_table, run
from dimtarget import io
from dimtarget.evaluation import AlarmEvaluation, evaluate_alarms
from memory import resident_bytes

FRAME_RATE = 30
RATES = (600, 60, 10)  # false tracks an hour


def real(data: Data) -> None:
    """Clips that the trees never saw. Their truth omits some real specks, which count as false."""
    sets = {
        "thermal": (sorted((data.folder / "thermal-clips").glob("*.mp4")), "bright"),
        "daylight": (sorted((data.folder / "visible-clips").glob("*.mp4"))[1::2], "both"),
    }
    rows = {}
    for name, (paths, polarity) in sets.items():
        judged: dict[int, list[AlarmEvaluation]] = {rate: [] for rate in RATES}
        for path in paths[: data.limit]:
            options: dict[str, Any] = {"polarity": polarity}
            detector, boxes = dt.Detector(**options), io.read_truth(path.with_suffix(".csv"))
            found = list(map(detector.push, grey_frames(path)))
            truth: list[Any] = [boxes.get(io.FrameKey(path.stem, i), []) for i in range(len(found))]
            scale: dict[str, Any] = {"frame_rate": FRAME_RATE, "pixels": detector.summary.valid_pixels}
            for rate in RATES:
                judged[rate].append(evaluate_alarms(found, truth, alarms_per_hour=rate, **scale))
        for rate, clips in judged.items():
            result = AlarmEvaluation.joined(clips)
            shares = (100 * result.within(seconds) / len(result.delays) for seconds in (0.5, np.inf))
            rows[f"{name}, {rate} an hour"] = [result.false_per_hour, *shares, result.ids_per_target]
    print_table("Real clips", ["false an hour", "% within 0.5 s", "% at all", "ids a target"], rows, 1)


def kinds(data: Data) -> None:
    """Points of each speed and peak, on the smoothest and roughest parts of frames from another camera."""
    speeds, rng = (0, 0.3, 2, 12), np.random.default_rng(0)
    confirmed: dict[str, list[list[bool]]] = {}
    for image in data.full_frames():
        roughness = ndimage.uniform_filter(abs(ndimage.laplace(image * 1.0)), (48, 256))[64:-64, 128:-128]
        for (place, pick), peak in itertools.product((("smooth", np.argmin), ("rough", np.argmax)), (12, 50)):
            row, col = np.unravel_index(pick(roughness), roughness.shape)
            ground = image[row : row + 128, col : col + 256]
            results = [_is_confirmed(ground, speed, peak, rng) for speed in speeds]
            confirmed.setdefault(f"{place}, peak {peak}", []).append(results)
    rows = {name: 100 * np.mean(results, axis=0) for name, results in confirmed.items()}
    print_table("% confirmed within 15 frames at 60 an hour, by pixels a frame", map(str, speeds), rows, 0)


def _is_confirmed(ground: NDArray[Any], speed: float, peak: float, rng: np.random.Generator) -> bool:
    """The point appears in frame 10."""
    rows, cols = np.indices(ground.shape)
    path = 64 + rng.uniform(-10, 10) + 1j * (128 + speed * (np.arange(25) - 17))
    points = (
        peak
        * np.exp(-(abs(rows + 1j * cols - path[:, None, None]) ** 2) / 2)
        * (np.arange(25) >= 10)[:, None, None]
    )
    clip = (ground + points + rng.normal(0, 1.5, points.shape)).round()
    found = dt.detect(clip, times=np.arange(25) / FRAME_RATE, alarms_per_hour=60)
    mine = found[abs(found["row"] + 1j * found["col"] - path[found["frame"]]) < 3]
    return bool((mine["flags"] & dt.Flag.CONFIRMED).any())


def soak(data: Data) -> None:
    """No target; a new scene every 1,000 frames, and a blank or NaN frame every 250."""
    count, shape, pfa, alarms_per_hour = data.limit or 100_000, (128, 160), 1e-5, 100
    detector = dt.Detector(pfa=pfa, alarms_per_hour=alarms_per_hour, moving_only=True, threads=1)
    times, false, alarms, rows = np.ones(count), np.ones(count), 0, {}
    for first in range(0, count, 1000):
        scene = dt.fields.Scene(shape, targets=0, pan=(0.1, 0.8), jitter=0.3, seed=first)
        for i, (image, *_) in enumerate(scene.frames(min(1000, count - first), threads=1), first):
            frame = image if i % 250 != 100 else np.full(shape, np.nan if i % 500 == 100 else 0)
            start = time.perf_counter()
            false[i] = len(detector.push(frame, time=i / FRAME_RATE))
            times[i] = time.perf_counter() - start
            alarms += len(detector.alarms)
            if i + 1 in (1000, 10_000, count // 2, count):
                part = slice(i // 2, i + 1)
                median, slow = np.percentile(times[part], [50, 99])
                over_asked = false[part].mean() / (pfa * np.prod(shape))
                asked = alarms_per_hour * (i + 1) / FRAME_RATE / 3600
                rows[f"{i + 1:,}"] = (resident_bytes() / 2**20, over_asked, slow / median, alarms, asked)
    columns = ["resident MiB", "false rows over asked, latter half", "99th percentile over median time"]
    print_table("After this many frames of 160 x 128", [*columns, "alarms", "asked for"], rows, digits=2)


if __name__ == "__main__":
    run(__doc__, [real, kinds, soak])
