"""Regenerate what the detector has learned from data.

`tables` writes cpp/src/score/fitted.hpp, `model` the shipped trees, and `paths` cpp/src/track/fitted.hpp.
Build the library after each, since the trees are grown on the peaks that the tables let through.
"""

import argparse
import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from sklearn.linear_model import LogisticRegression

import synthetic
from common import Data
from dimtarget import Verifier, io
from dimtarget._core.detect import find_paths, find_peaks
from dimtarget._targets import BOX_COLUMNS
from variants import Boxes, Image, Rng, log_uniform, recorded, reframed, variants, with_points

ROOT = Path(__file__).parents[1]
TABLES = ROOT / "cpp/src/score/fitted.hpp"
PATHS = ROOT / "cpp/src/track/fitted.hpp"
MODEL = ROOT / "python/dimtarget/models/infrared.dtm"
CLIP_STEP, CLIP_LENGTH = 150, 12  # frames
RARITIES = (3.3, 4, 4.5, 5, 5.7)  # as in first_score.hpp
LEVELS = 4

Labelled = tuple[Image, Boxes]


def boxes_of(truth: dict[io.FrameKey, NDArray[np.void]], key: io.FrameKey) -> Boxes:
    return np.array(truth[key][list(BOX_COLUMNS)].tolist() if key in truth else []).reshape(-1, 4)


def stills(folder: Path) -> Iterator[Labelled]:
    truth = io.read_truth(folder / "truth.csv")
    for name, image in Data(folder, None).images("images").items():
        yield image, boxes_of(truth, io.FrameKey(name))


def excerpts(folder: Path, length: int) -> Iterator[tuple[list[Image], Boxes]]:
    """Two runs of frames from each clip, with the boxes of the last."""
    for clip in sorted(folder.glob("*.mp4")):
        truth = io.read_truth(clip.with_suffix(".csv"))
        frames = [
            np.atleast_3d(x).mean(axis=-1).round()
            for x in itertools.islice(io.frames(clip), CLIP_STEP + length)
        ]
        for last in range(length - 1, len(frames), CLIP_STEP):
            if len(boxes := boxes_of(truth, io.FrameKey(clip.stem, last))):  # large targets have no box
                yield frames[last + 1 - length : last + 1], boxes


def panned(image: Image, boxes: Boxes, length: int, rng: Rng) -> tuple[list[Image], Boxes]:
    """A noisy camera that moves over a still. Points appear in the last frame."""
    velocity, noise = rng.normal(0, 0.7, 2), log_uniform(rng, 0.7, 4)
    frames = [
        ndimage.shift(image[:280, :280] * 1.0, velocity * i, order=3, mode="mirror")[12:-12, 12:-12]
        for i in range(length)
    ]
    frames[-1], boxes = with_points(frames[-1], boxes[:0], rng)
    return [(frame + rng.normal(0, noise, frame.shape)).round() for frame in frames], boxes


def sensors(data: Path, rng: Rng) -> Iterator[Labelled]:
    """Both cameras' frames, evenly mixed, and each again as a simulated camera would record it.

    The false-alarm curves are fitted to all of these. IRSTD-1k alone is cleaner than most sensors, on which
    its curve lets through 3 to 5 times too much.
    """
    from_clips = [(frames[0], boxes) for frames, boxes in excerpts(data / "thermal-train", 1)]
    sets = [list(stills(data / "irstd1k-train")), from_clips]
    placed = [(i / len(frames), frame) for frames in sets for i, frame in enumerate(frames)]
    for _, (image, boxes) in sorted(placed, key=lambda pair: pair[0]):
        yield image, boxes
        small, moved = reframed(image, boxes, rng)
        yield recorded(small, rng), moved


def altered(image: Image, boxes: Boxes, rng: Rng) -> Iterator[tuple[Image, Boxes, float]]:
    yield from variants(image, boxes, rng)
    yield synthetic.scene(rng)
    yield synthetic.faint_scene(rng)


def fit_model(frames: list[Labelled], rng: Rng) -> None:
    images, truth = zip(*frames, strict=True)
    verifier = Verifier.train(
        images, truth, start=None, variants=partial(altered, rng=rng), trees=150, leaves=32
    )
    verifier.save(MODEL)
    print(verifier.report)


def on_target(peaks: NDArray[Any], boxes: Boxes) -> NDArray[np.bool_]:
    reach = boxes[:, 2:] / 2 + 1.5 + 2.0 ** peaks["depth"][:, None, None] / 2
    return np.asarray((abs(np.c_[peaks["row"], peaks["col"]][:, None] - boxes[:, :2]) <= reach).all(2).any(1))


def weights_for(peaks: NDArray[Any], is_target: NDArray[np.bool_]) -> tuple[float, float]:
    """The exponent of the near clutter, whose sum with that of the wide is 1, and the weight of isolation."""
    ratios = [np.log(peaks["response"] / peaks[name]) for name in ("near_clutter", "wide_clutter")]
    near, wide, isolation = LogisticRegression().fit(np.c_[*ratios, peaks["isolation"]], is_target).coef_[0]
    return float(np.clip(near / (near + wide), 0, 1)), float(max(isolation / (near + wide), 0))


def heights_for(
    peaks: NDArray[Any], old: tuple[float, float], new: tuple[float, float], pixels: float
) -> str:
    """The heights that false peaks exceed at each rarity, with the weights `new` in place of `old`."""
    near, isolation = np.subtract(new, old)
    ratio = peaks["wide_clutter"] / peaks["near_clutter"]
    heights = np.sort(peaks["over_clutter"] * ratio**near * np.exp(isolation * (peaks["isolation"] - 1)))[
        ::-1
    ]
    ranks = [min(int(pixels * 10.0**-rarity), len(heights) - 1) for rarity in RARITIES]
    return braced(heights[ranks])


def braced(values: Iterable[float]) -> str:
    return "{" + ", ".join(f"{value:.3g}" for value in values) + "}"


def built_weights(peaks: NDArray[Any]) -> tuple[float, float]:
    """Those that the library was built with. Most peaks are not damped, and show them exactly."""
    terms = np.c_[np.log(peaks["wide_clutter"] / peaks["near_clutter"]), peaks["isolation"] - 1]
    logs = np.log(peaks["over_clutter"] * peaks["wide_clutter"] / peaks["response"])
    plain = np.ones(len(peaks), bool)
    for _ in range(8):
        weights = np.linalg.lstsq(terms[plain], logs[plain])[0]
        errors = abs(logs - terms @ weights)
        plain = errors <= np.median(errors)
    return float(weights[0]), float(weights[1])


def blob_peak_density(rng: Rng, normal_value: float = 4) -> float:
    frames = (rng.standard_normal((1024, 1024), np.float32) for _ in range(20))
    peaks = np.concatenate([find_peaks([frame], 2) for frame in frames])
    count = np.sum(peaks["is_blob"] & (peaks["depth"] == 0) & (peaks["over_noise"] > normal_value))
    return float(count / (20 * 1024**2) / (normal_value * np.exp(-(normal_value**2) / 2)))


def clutter_tables(clips: Iterable[tuple[list[Image], Boxes]]) -> str:
    """For single frames, or for the change of each clip's last frame."""
    found, labels, pixels = [], [], 0
    for frames, boxes in clips:
        found.append(find_peaks(frames, 1.5))
        labels.append(on_target(found[-1], boxes))
        pixels += frames[0].size
    peaks, is_target = np.concatenate(found), np.concatenate(labels)
    weights, heights = [], []
    for is_blob, depths in ((False, 1), (True, LEVELS)):
        mine = peaks["is_blob"] == is_blob
        old, new = built_weights(peaks[mine]), weights_for(peaks[mine], is_target[mine])
        weights.append(f"{{.near = {new[0]:.2f}f, .isolation = {new[1]:.2f}f}}")
        for depth in range(depths):
            false = peaks[mine & ~is_target & (peaks["depth"] == depth)]
            heights.append(heights_for(false, old, new, pixels / 4**depth))
    blobs = "".join(f"        {row},\n" for row in heights[1:])
    return f"""{{
    .point_weights = {weights[0]},
    .blob_weights = {weights[1]},
    .points = {heights[0]},
    .blobs = {{{{
{blobs}    }}}},
}}"""


def fit_tables(data: Path, frames: list[Labelled], rng: Rng) -> None:
    dotted = (with_points(*frame, rng) if i % 4 == 0 else frame for i, frame in enumerate(frames))
    pans = (
        panned(*still, CLIP_LENGTH, rng) for still in itertools.islice(stills(data / "irstd1k-train"), 200)
    )
    for_stills = clutter_tables(([image], boxes) for image, boxes in dotted)
    for_changes = clutter_tables(itertools.chain(excerpts(data / "thermal-train", CLIP_LENGTH), pans))
    TABLES.write_text(f"""#pragma once

// Written by `python bench/fit.py DATA tables`, from real and simulated thermal frames. The weights come from
// logistic fits of targets against false peaks.

#include "score/first_score.hpp"

// clang-format off
namespace dimtarget::fitted {{

inline constexpr ClutterTables kStills{for_stills};

inline constexpr ClutterTables kChanges{for_changes};

/// In white noise the contrast has kBlobPeakDensity * u * exp(-u^2 / 2) peaks per pixel above u deviations.
inline constexpr double kBlobPeakDensity = {blob_peak_density(rng):.2g};

}}  // namespace dimtarget::fitted
""")


def path_weights(ends: NDArray[Any], is_target: NDArray[np.bool_], pixels: int) -> str:
    """The log-odds of a logistic fit, scaled so that they give the rate of false paths."""
    terms = np.c_[ends["height"], ends["travel"], ends["age"]]
    weights = LogisticRegression().fit(terms, is_target).coef_[0]
    false = np.sort(terms[~is_target] @ weights)[::-1]
    ranks = np.geomspace(10, len(false) / 4, 8).astype(int)
    slope, intercept = np.polyfit(false[ranks], np.log10(pixels / ranks), 1)
    return braced([*slope * weights, intercept])


def fit_paths(data: Path) -> None:
    """On both sets, which have about as many frames here."""
    clips = [*sorted((data / "thermal-train").glob("*.mp4"))[::24], *sorted((data / "aircraft").glob("*/"))]
    found, labels, pixels = [], [], 0
    for clip in clips:
        truth = io.read_truth(clip.with_suffix(".csv"))
        frames = [np.atleast_3d(x).mean(axis=-1).round() for x in itertools.islice(io.frames(clip), 100)]
        found.append(find_paths(frames))
        for end in found[-1]:
            boxes = boxes_of(truth, io.FrameKey(clip.stem, int(end["frame"])))
            labels.append((abs(boxes[:, :2] - (end["row"], end["col"])) <= boxes[:, 2:] / 2 + 2).all(1).any())
        pixels += len(frames) * frames[0].size
    ends, is_target = np.concatenate(found), np.array(labels)
    in_frame, in_change = (
        path_weights(ends[mine], is_target[mine], pixels) for mine in (~ends["in_change"], ends["in_change"])
    )
    PATHS.write_text(f"""#pragma once

// Written by `python bench/fit.py DATA paths`, from real thermal clips.

#include "track/paths.hpp"

namespace dimtarget::fitted {{

inline constexpr PathTerms kPathInFrame{in_frame};
inline constexpr PathTerms kPathInChange{in_change};

}}  // namespace dimtarget::fitted
""")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("part", choices=["tables", "model", "paths"])
    args = parser.parse_args()
    if args.part == "paths":
        return fit_paths(args.data)
    frames = list(sensors(args.data, np.random.default_rng(0)))
    if args.part == "tables":
        return fit_tables(args.data, frames, np.random.default_rng(1))
    return fit_model(frames, np.random.default_rng(1))


if __name__ == "__main__":
    main()
