"""Speed and memory of dimtarget beside other packages, from NumPy array to table."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import cv2
import numpy as np

import dimtarget as dt
from common import Data, best_seconds, print_table, run
from memory import extra_peak_bytes
from peers import SPEED_PEERS, Image, MedianDifference, RunningDifference, global_rx

SMALL = (512, 640)
LARGE = (8192, 8192)

Job = tuple[Callable[[Image], object], Sequence[Image]]
one_thread = partial(dt.detect, threads=1)


def peers(data: Data) -> None:
    work: dict[str, Callable[[Image], object]] = {"dimtarget": one_thread, **SPEED_PEERS}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # peers warn about frames in which they find nothing
        _compare("Stills, one thread, 640 x 512", work, data.full_frames())


def threads(data: Data) -> None:
    frames = data.full_frames()
    large_frames, clip = [np.tile(frame, (4, 6)) for frame in frames[:4]], panning_clip(frames[0])
    rows = {}
    for name, images in {
        "stills, 640 x 512": frames,
        "stills, 3840 x 2048": large_frames,
        "video, 640 x 512": clip,
    }.items():
        jobs: dict[str, Job] = {
            str(n): (dt.Detector(threads=n).push if images is clip else partial(dt.detect, threads=n), images)
            for n in (1, 2)
        }
        one, two = milliseconds(jobs).values()
        rows[name] = (one, two, one / two)
    print_table("Threads", ["ms on one", "ms on two", "speed-up"], rows, digits=2)


def large(data: Data) -> None:
    """The large frame is a mosaic of the small ones, so that both hold the same clutter."""
    frames = [frame.astype(np.float32) for frame in data.full_frames()]
    down, across = (math.ceil(whole / tile) for whole, tile in zip(LARGE, SMALL, strict=True))
    tiles = [[frames[(row * across + col) % len(frames)] for col in range(across)] for row in range(down)]
    mosaic = np.ascontiguousarray(np.block(tiles)[: LARGE[0], : LARGE[1]])
    sets = {"640 x 512": frames, "8192 x 8192": [mosaic]}
    ms = milliseconds({name: (one_thread, images) for name, images in sets.items()})
    ns = {name: 1e6 * ms[name] / images[0].size for name, images in sets.items()}
    rows = {}
    for name, (image, *_) in sets.items():
        # A new process has no buffers left over from earlier frames.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            peak = image.nbytes + process.submit(extra_peak_bytes, image).result()
        rows[name] = (ns[name], ns[name] / ns["640 x 512"], peak / 2**20, peak / image.nbytes)
    columns = ["ns a pixel", "over the small frame's", "peak MiB, frame included", "peak over the frame"]
    print_table("Frame size, one thread, float32", columns, rows, digits=2)


def video(data: Data) -> None:
    """A real frame that pans to and fro under noise."""
    frames = panning_clip(data.full_frames()[0])
    work: dict[str, Callable[[Image], object]] = {
        "dimtarget": dt.Detector(threads=1).push,
        "median difference": MedianDifference(),
        "running mean": RunningDifference(),
    }
    _compare("Video, one thread, 640 x 512", work, frames)


def filters(data: Data) -> None:
    kernel = np.random.default_rng(0).standard_normal((7, 7), np.float32)
    work: dict[str, Callable[[Image], object]] = {
        "dimtarget": lambda frame: dt.filters.correlate(frame, kernel, threads=1),
        "cv2.filter2D": lambda frame: cv2.filter2D(frame, -1, kernel),
    }
    _compare("A 7 x 7 filter, one thread, 640 x 512", work, [data.full_frames()[0].astype(np.float32)] * 50)


def cubes(data: Data) -> None:
    work: dict[str, Callable[[Image], object]] = {
        "dimtarget": partial(dt.score_map, channel_axis=-1, threads=1),
        "NumPy global RX": global_rx,
    }
    _compare("Anomaly map of a cube, one thread", work, [scene["cube"] for scene in data.cubes()])


def panning_clip(image: Image) -> list[Image]:
    rng, (rows, cols) = np.random.default_rng(0), image.shape
    scene = np.pad(image, ((0, 30), (0, 60)), "reflect")
    views = [scene[i : i + rows, 2 * i : 2 * i + cols] for i in [*range(30), *range(28, 0, -1)]]
    return [np.clip(view + rng.normal(0, 2, image.shape), 0, 255).astype(np.uint8) for view in views]


def _compare(title: str, work: Mapping[str, Callable[[Image], object]], frames: Sequence[Image]) -> None:
    ms = milliseconds({name: (function, frames) for name, function in work.items()})
    rows = {name: (value, value / ms["dimtarget"]) for name, value in ms.items()}
    print_table(title, ["ms a frame", "time over dimtarget's"], rows, digits=2)


def milliseconds(jobs: Mapping[str, Job]) -> dict[str, float]:
    """The best time a frame of each job."""
    passes = [partial(_consume, *job) for job in jobs.values()]
    return {
        name: 1e3 * time / len(jobs[name][1]) for name, time in zip(jobs, best_seconds(passes), strict=True)
    }


def _consume(function: Callable[[Image], object], frames: Sequence[Image]) -> None:
    for frame in frames:
        function(frame)


if __name__ == "__main__":
    run(__doc__, [peers, video, filters, cubes, threads, large])
