"""The command line, data and tables that the benchmarks share."""

import argparse
import timeit
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dimtarget import io


class Data:
    """The data folder, laid out as README.md describes."""

    def __init__(self, folder: Path, limit: int | None) -> None:
        self.folder = folder
        self.limit = limit

    def images(self, subfolder: str) -> dict[str, NDArray[Any]]:
        """Grey images by name. They go in plain sorted order, which fixes where targets are planted."""
        files = sorted(io.list_images(self.folder / subfolder))[: self.limit]
        pixels = {io.image_name(file): io.read_still(file).pixels for file in files}
        return {name: x if x.ndim == 2 else x.mean(axis=-1) for name, x in pixels.items()}

    def full_frames(self) -> list[NDArray[Any]]:
        """The backgrounds of 640 x 512 pixels."""
        images = Data(self.folder, None).images("backgrounds").values()
        frames = [image for image in images if image.shape == (512, 640)][: self.limit]
        if not frames:
            raise SystemExit(f"{self.folder / 'backgrounds'} holds no 640 x 512 frame")
        return frames

    def cubes(self) -> list[Mapping[str, NDArray[Any]]]:
        return [np.load(file) for file in sorted((self.folder / "cubes").glob("*.npz"))]


def grey_frames(path: Path) -> Iterator[NDArray[Any]]:
    return (x if x.ndim == 2 else x.mean(axis=-1, dtype=np.float32).round() for x in io.frames(path))


def best_seconds(jobs: Iterable[Callable[[], object]], rounds: int = 3) -> list[float]:
    """The least time of each job, with BLAS on one thread. Rounds are interleaved to share any other load."""
    timers = [timeit.Timer(job) for job in jobs]
    with threadpool_limits(1):
        times = [[timer.timeit(1) for timer in timers] for _ in range(rounds)]
    return list(np.min(times, axis=0))


def run(description: str | None, parts: Sequence[Callable[[Data], None]]) -> None:
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="the parts to run")
    parser.add_argument("--limit", type=int, metavar="N", help="use N frames of each set, for a quick check")
    args = parser.parse_args()
    if not args.data.is_dir():
        parser.error(f"{args.data} is not a folder")
    for part in parts:
        if part.__name__ in args.only:
            part(Data(args.data, args.limit))


def print_table(title: str, columns: Iterable[str], rows: Mapping[str, Iterable[float]], digits: int) -> None:
    """Print a Markdown table."""
    header = ["", *columns]
    body = [[name, *(f"{value:.{digits}f}" for value in values)] for name, values in rows.items()]
    lines = [f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *body]]
    print(title, "", *lines, "", sep="\n", flush=True)
