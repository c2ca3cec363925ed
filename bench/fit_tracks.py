"""Regenerate the shipped scores of tracks: boosted trees on their traits, and the rates of false ones."""

import argparse
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common import grey_frames
from dimtarget import io
from dimtarget._core.detect import TrackSampler, TrackTrees
from dimtarget._layout import arrange
from dimtarget._options import core_options
from fit import ROOT, boxes_of, stills
from flights import Clip, filmed, with_flights
from variants import Rng

MODEL = ROOT / "python/dimtarget/models/tracks.dtm"
WEIGHTS = {"thermal": 1, "visible": 1, "aircraft": 1, "planted": 0.3, "simulated": 0.3}
TREES, LEAVES, FOLDS = 200, 32, 4

Curve = list[NDArray[np.float64]]


@dataclass
class Samples:
    """The linked rows of one clip."""

    camera: str
    name: str
    rows: NDArray[np.void]
    traits: NDArray[np.float32]
    noise_share: NDArray[np.float32]
    on_target: NDArray[np.bool_]
    pixels: int

    @property
    def tracks(self) -> NDArray[np.int64]:
        return np.asarray(self.rows["track"])

    @property
    def in_clutter(self) -> NDArray[np.bool_]:
        return self.noise_share < 0.5


def real_clip(path: Path) -> Clip:
    """Its first run of frames with boxes. Larger targets have none."""
    truth = io.read_truth(path.with_suffix(".csv"))
    frames = ((x, boxes_of(truth, io.FrameKey(path.stem, i))) for i, x in enumerate(grey_frames(path)))
    boxed = itertools.takewhile(
        lambda pair: len(pair[1]), itertools.dropwhile(lambda pair: not len(pair[1]), frames)
    )
    return list(boxed)


def clips(data: Path, rng: Rng) -> Iterator[tuple[str, str, Clip]]:
    """Each with its camera and its name. Every second daylight clip is kept for the report."""
    for path in sorted((data / "thermal-train").glob("*.mp4")):
        if len(clip := real_clip(path)) >= 40:
            yield "thermal", path.stem, clip
            start = rng.integers(len(clip) - 39)
            yield "planted", path.stem, with_flights(clip[start : start + 40], np.zeros((40, 2)), rng)
    for path in sorted((data / "visible-clips").glob("*.mp4"))[::2]:
        yield "visible", path.stem, real_clip(path)
    for path in sorted((data / "aircraft").glob("*/")):
        yield "aircraft", path.stem, real_clip(path)
    for i, (still, boxes) in enumerate(itertools.islice(stills(data / "irstd1k-train"), 0, None, 2)):
        yield "simulated", f"{i:03}", filmed(still, boxes, 40, rng)


def sample(camera: str, name: str, clip: Clip) -> Samples:
    sampler = TrackSampler(
        core_options({"polarity": "both" if camera == "visible" else "bright", "threads": 1})
    )
    parts: list[tuple[NDArray[Any], ...]] = []
    for i, (image, boxes) in enumerate(clip):
        rows, traits, noise_share = sampler.push(arrange(image, [], None, None, 2)[0])
        rows["frame"] = i
        apart = abs(np.c_[rows["row"], rows["col"]][:, None] - boxes[:, :2])
        parts.append((rows, traits, noise_share, (apart <= boxes[:, 2:] / 2 + 1.5).all(axis=2).any(axis=1)))
    rows, traits, noise_share, on_target = map(np.concatenate, zip(*parts, strict=True))
    return Samples(camera, name, rows, traits, noise_share, on_target, sum(image.size for image, _ in clip))


def joined(samples: Iterable[Samples], field: Callable[[Samples], NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate([field(each) for each in samples])


def grow(samples: list[Samples]) -> TrackTrees:
    """A long track's rows are much alike, so each counts less. Its first ones decide when it alarms."""

    def weights(each: Samples) -> NDArray[np.float64]:
        early = each.on_target & (each.traits[:, 0] <= 16)
        return np.asarray(
            WEIGHTS[each.camera] * (1 + early / 2) / np.sqrt(np.bincount(each.tracks)[each.tracks])
        )

    labels = joined(samples, lambda each: each.on_target).astype(int)
    return TrackTrees(
        joined(samples, lambda each: each.traits), labels, 2 * joined(samples, weights), TREES, LEAVES
    )


def held_out_odds(samples: list[Samples]) -> list[NDArray[np.float32]]:
    """Each clip's log-odds, from trees that never saw it. Clips with near names share a scene, and a fold."""
    names = sorted({each.name for each in samples})
    folds = [names.index(each.name) // 12 % FOLDS for each in samples]
    trees = [grow([x for x, fold in zip(samples, folds, strict=True) if fold != k]) for k in range(FOLDS)]
    return [trees[fold].log_odds(each.traits) for each, fold in zip(samples, folds, strict=True)]


def continued(values: NDArray[Any], scores: NDArray[Any]) -> Curve:
    """Rising points. Past the last, where the false ones have run out, a score grows as its value does."""
    return [np.r_[points[::-1], points[0] + 1] for points in (values, scores)]


def track_curve(samples: list[Samples], odds: list[NDArray[np.float32]]) -> Curve:
    """From a track's highest log-odds in clutter to the rate of false tracks that reach as high."""
    highest = []
    for each, own in zip(samples, odds, strict=True):
        np.maximum.at(
            best := np.full(each.tracks.max() + 1, -np.inf),
            each.tracks,
            np.where(each.in_clutter, own, -np.inf),
        )
        highest.append(best[np.bincount(each.tracks, each.on_target) < np.bincount(each.tracks) / 2])
    false = np.sort(np.concatenate(highest))[::-1]
    ranks = np.geomspace(12, np.isfinite(false).sum() * 0.9, 9).astype(int)
    return continued(false[ranks], np.log10(sum(each.pixels for each in samples) / ranks))


def row_curve(samples: list[Samples], odds: list[NDArray[np.float32]]) -> Curve:
    """From a row's own score and its log-odds together, to the own score that is as rare among false rows."""
    false = joined(samples, lambda each: each.in_clutter & ~each.on_target)
    own = joined(samples, lambda each: each.rows["score"])[false]
    together = np.sort(own + np.concatenate(odds)[false])[::-1]
    ranks = np.geomspace(len(own) / 50, len(own) * 0.95, 8).astype(int)
    return continued(together[ranks], np.sort(own)[::-1][ranks])


def fit(samples: list[Samples]) -> bytes:
    odds = held_out_odds(samples)
    return grow(samples).to_bytes(track_curve(samples, odds), row_curve(samples, odds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    found = (sample(*clip) for clip in clips(parser.parse_args().data, np.random.default_rng(0)) if clip[2])
    MODEL.write_bytes(fit([each for each in found if len(each.rows)]))


if __name__ == "__main__":
    main()
