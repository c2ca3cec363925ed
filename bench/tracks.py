"""Identity scores (IDF1, by py-motmetrics) on simulated clips, beside trackpy's locate and link."""

from collections.abc import Iterator
from typing import Any

import motmetrics
import numpy as np
import pandas as pd
import trackpy
from numpy.typing import NDArray

import dimtarget as dt
from common import print_table
from dimtarget.fields import Clip, Scene, Target

SHAPE = (256, 256)
FRAMES = 80
MATCH_RADIUS = 3


def clip(seed: int, count: int, speed: float, wander: float) -> Clip:
    """Points of 15 noise deviations on a plain field. Steady ones all pass its middle half in mid-clip."""
    rng = np.random.default_rng(seed)
    velocities = speed * rng.uniform(0.5, 1.5, count) * np.exp(2j * np.pi * rng.random(count))
    margin = 64 if speed else 8
    middles = rng.uniform(margin, SHAPE[0] - margin, (count, 2)) @ np.array([1, 1j])
    targets = [
        Target(
            position=(at.real, at.imag),
            velocity=(step.real, step.imag),
            wander=wander,
            amplitude=15,
            size=2.4,
        )
        for at, step in zip(middles - velocities * FRAMES / 2, velocities, strict=True)
    ]
    return Scene(
        SHAPE, targets=targets, clutter=0, horizon=1, level=100, noise=1, pan=(0, 0), seed=seed
    ).clip(FRAMES)


def trackpy_tables(images: NDArray[Any]) -> Iterator[dict[str, Any]]:
    """At each of several settings, of which the best counts."""
    trackpy.quiet()
    features = pd.concat(
        [
            trackpy.locate(np.array(x), 5, minmass=10, separation=3).assign(frame=i)
            for i, x in enumerate(images)
        ],
        ignore_index=True,
    )
    for reach in (3, 4, 6):
        for memory in (2, 6):
            linked = trackpy.link(features, reach, memory=memory)
            columns = {"frame": "frame", "row": "y", "col": "x", "track": "particle"}
            yield {ours: linked[theirs].to_numpy() for ours, theirs in columns.items()}


def idf1(found: Any, truth: NDArray[np.void]) -> float:
    scores = motmetrics.MOTAccumulator(auto_id=True)
    for frame in range(FRAMES):
        seen, real = found["frame"] == frame, truth[truth["frame"] == frame]
        apart = np.hypot(real["row"][:, None] - found["row"][seen], real["col"][:, None] - found["col"][seen])
        scores.update(real["track"], found["track"][seen], np.where(apart < MATCH_RADIUS, apart, np.nan))
    return 100 * float(motmetrics.metrics.create().compute(scores, metrics=["idf1"])["idf1"].iloc[0])


def main() -> None:
    kinds = {
        "40 crossing, about 1.5 px a frame": (40, 1.5, 0.0),
        "40 Brownian, steps of 1 px": (40, 0.0, 1.0),
        "120 Brownian, steps of 0.5 px": (120, 0.0, 0.5),
    }
    rows = {}
    for name, kind in kinds.items():
        clips = [clip(seed, *kind) for seed in range(3)]
        ours = [idf1(dt.detect(c.images), c.truth) for c in clips]
        theirs = [[idf1(table, c.truth) for table in trackpy_tables(c.images)] for c in clips]
        rows[name] = [float(np.mean(ours)), float(np.mean(theirs, axis=0).max())]
    print_table("IDF1, the mean of 3 clips", ["dimtarget", "trackpy"], rows, 1)


if __name__ == "__main__":
    main()
