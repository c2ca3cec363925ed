"""Rebuild the shipped verifier from IRSTD-1k's training frames, thermal clips and simulated targets."""

import argparse
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common import Data
from dimtarget import Verifier, io
from dimtarget._targets import BOX_COLUMNS
from variants import Boxes, Image, Rng, recorded, reframed, variants

SHIPPED = Path(__file__).parents[1] / "python/dimtarget/models/infrared.dtm"
CLIP_STEP = 30  # frames

Labelled = tuple[Image, Boxes]


def boxes_of(truth: dict[io.FrameKey, NDArray[np.void]], key: io.FrameKey) -> Boxes:
    return np.array(truth[key][list(BOX_COLUMNS)].tolist() if key in truth else []).reshape(-1, 4)


def stills(folder: Path) -> Iterator[Labelled]:
    truth = io.read_truth(folder / "truth.csv")
    for name, image in Data(folder, None).images("images").items():
        yield image, boxes_of(truth, io.FrameKey(name))


def clip_frames(folder: Path) -> Iterator[Labelled]:
    for clip in sorted(folder.glob("*.mp4")):
        truth = io.read_truth(clip.with_suffix(".csv"))
        for index, frame in itertools.islice(enumerate(io.frames(clip)), 0, None, CLIP_STEP):
            yield np.atleast_3d(frame).mean(axis=-1).round(), boxes_of(truth, io.FrameKey(clip.stem, index))


def sensors(data: Path, rng: Rng) -> Iterator[Labelled]:
    """Both cameras' frames, evenly mixed, and each again as a simulated camera would record it.

    The false-alarm curve is fitted to all of these. IRSTD-1k alone is cleaner than most sensors, on which its
    curve lets through 3 to 5 times too much.
    """
    sets = [list(stills(data / "irstd1k-train")), list(clip_frames(data / "thermal-clips"))]
    placed = [(i / len(frames), frame) for frames in sets for i, frame in enumerate(frames)]
    for _, (image, boxes) in sorted(placed, key=lambda pair: pair[0]):
        yield image, boxes
        small, moved = reframed(image, boxes, rng)
        yield recorded(small, rng), moved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds irstd1k-train and thermal-clips")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    images, truth = zip(*sensors(args.data, rng), strict=True)
    altered = functools.partial(variants, rng=rng)
    verifier = Verifier.train(images, truth, start=None, variants=altered, trees=240, leaves=32)
    verifier.save(args.output)
    print(verifier.report)


if __name__ == "__main__":
    main()
