"""Rebuild the shipped verifier from IRSTD-1k's training frames, thermal clips and simulated targets."""

import argparse
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from common import Data
from dimtarget import io
from dimtarget._verifier import Verifier
from variants import Image, variants

SHIPPED = Path(__file__).parents[1] / "python/dimtarget/models/infrared.dtm"
CLIP_STEP = 50  # frames


def stills(folder: Path) -> Iterator[tuple[Image, ArrayLike]]:
    truth = io.read_truth(folder / "truth.csv")
    for name, image in Data(folder, None).images("images").items():
        yield image, truth.get(io.FrameKey(name), [])


def clip_frames(folder: Path) -> Iterator[tuple[Image, ArrayLike]]:
    for clip in sorted(folder.glob("*.mp4")):
        truth = io.read_truth(clip.with_suffix(".csv"))
        for index, frame in itertools.islice(enumerate(io.frames(clip)), 0, None, CLIP_STEP):
            yield np.atleast_3d(frame).mean(axis=-1).round(), truth.get(io.FrameKey(clip.stem, index), [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds irstd1k-train and thermal-clips")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    args = parser.parse_args()
    images, truth = zip(*stills(args.data / "irstd1k-train"), strict=True)
    altered = functools.partial(variants, rng=np.random.default_rng(0))
    verifier = Verifier.train(images, truth, start=None, variants=altered, trees=400, leaves=16)
    verifier.save(args.output)
    print(verifier.report)


if __name__ == "__main__":
    main()
