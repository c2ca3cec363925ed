"""Speed and memory of dimtarget beside other packages, from NumPy array to table."""

import math
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from threadpoolctl import threadpool_limits

import dimtarget as dt
from common import Data, print_table, run
from memory import extra_peak_bytes
from peers import SPEED_PEERS, Image

SMALL = (512, 640)
LARGE = (8192, 8192)
ROUNDS = 3

Job = tuple[Callable[[Image], object], Sequence[Image]]
one_thread = partial(dt.detect, threads=1)


def peers(data: Data) -> None:
    frames = _frames(data)
    work: dict[str, Callable[[Image], object]] = {"dimtarget": one_thread, **SPEED_PEERS}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # peers warn about frames in which they find nothing
        ms = _milliseconds({name: (function, frames) for name, function in work.items()})
    rows = {name: (value, value / ms["dimtarget"]) for name, value in ms.items()}
    print_table("One thread, 640 x 512", ["ms a frame", "time over dimtarget's"], rows, digits=2)


def threads(data: Data) -> None:
    frames = _frames(data)
    ms = _milliseconds({"one": (one_thread, frames), "two": (partial(dt.detect, threads=2), frames)})
    rows = {name: (value, ms["one"] / value) for name, value in ms.items()}
    print_table("Threads, 640 x 512", ["ms a frame", "speed-up"], rows, digits=2)


def large(data: Data) -> None:
    """The large frame is a mosaic of the small ones, so that both hold the same clutter."""
    frames = [frame.astype(np.float32) for frame in _frames(data)]
    down, across = (math.ceil(whole / tile) for whole, tile in zip(LARGE, SMALL, strict=True))
    tiles = [[frames[(row * across + col) % len(frames)] for col in range(across)] for row in range(down)]
    mosaic = np.ascontiguousarray(np.block(tiles)[: LARGE[0], : LARGE[1]])
    sets = {"640 x 512": frames, "8192 x 8192": [mosaic]}
    ms = _milliseconds({name: (one_thread, images) for name, images in sets.items()})
    ns = {name: 1e6 * ms[name] / images[0].size for name, images in sets.items()}
    rows = {}
    for name, (image, *_) in sets.items():
        # A new process has no buffers left over from earlier frames.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            peak = image.nbytes + process.submit(extra_peak_bytes, image).result()
        rows[name] = (ns[name], ns[name] / ns["640 x 512"], peak / 2**20, peak / image.nbytes)
    columns = ["ns a pixel", "over the small frame's", "peak MiB, frame included", "peak over the frame"]
    print_table("Frame size, one thread, float32", columns, rows, digits=2)


def _frames(data: Data) -> list[Image]:
    images = Data(data.folder, None).images("backgrounds").values()
    frames = [image for image in images if image.shape == SMALL][: data.limit]
    if not frames:
        raise SystemExit(f"{data.folder / 'backgrounds'} holds no 640 x 512 frame")
    return frames


def _milliseconds(jobs: Mapping[str, Job]) -> dict[str, float]:
    """The best time a frame of each job. Rounds are interleaved, so that other load hits all alike."""
    best = dict.fromkeys(jobs, math.inf)
    for _ in range(ROUNDS):
        for name, (function, frames) in jobs.items():
            start = time.perf_counter()
            for frame in frames:
                function(frame)
            best[name] = min(best[name], 1e3 * (time.perf_counter() - start) / len(frames))
    return best


if __name__ == "__main__":
    with threadpool_limits(1):
        run(__doc__, [peers, threads, large])
