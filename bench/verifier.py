"""A verifier that a user trains on another sensor."""

import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import dimtarget as dt
from common import Data, print_table, run
from dimtarget import Verifier, io
from dimtarget.evaluation import evaluate
from memory import _status_bytes
from peers import Image

CHOICES = {"scratch": None, "infrared": "infrared"}


def labelled(data: Data, folder: str) -> tuple[list[Image], list[ArrayLike]]:
    images, labels = data.images(f"{folder}/images"), io.read_truth(data.folder / folder / "truth.csv")
    return list(images.values()), [labels.get(io.FrameKey(name), []) for name in images]


def pd_with(verifier: Verifier | str | None, images: list[Image], truth: list[ArrayLike]) -> float:
    return evaluate([dt.detect(image, pfa=1e-4, verifier=verifier) for image in images], truth).pd_at(0.1)


def own(data: Data) -> None:
    """Trained on sirst-train, on one thread."""
    train, test = labelled(data, "sirst-train"), labelled(data, "sirst-test")
    rows = {}
    for name, start in CHOICES.items():
        began = time.perf_counter()
        verifier = Verifier.train(*train, start=start, threads=1)
        seconds, report = time.perf_counter() - began, verifier.report
        assert report
        rows[f"from {name}"] = (seconds, report.pd_before, report.pd_after, pd_with(verifier, *test))
    print_table("A user's verifier", ["seconds", "held out: before", "after", "sirst-test"], rows, digits=1)


def memory(data: Data) -> None:
    """Linux only. Each count runs in a new process, on the frames of irstd1k-train over and over."""
    rows = {}
    for count in (250, 1000, 4000, 8000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows[f"{count} images"] = process.submit(_train_on, data.folder / "irstd1k-train", count).result()
    print_table("Training on 512 x 512 images", ["seconds", "peak MiB of the process"], rows, digits=0)


def _train_on(folder: Path, count: int) -> tuple[float, float]:
    files = list(islice(cycle(io.list_images(folder / "images")), count))
    labels, began = io.read_truth(folder / "truth.csv"), time.perf_counter()
    truth: list[ArrayLike] = [labels.get(io.FrameKey(io.image_name(file)), []) for file in files]
    Verifier.train((np.atleast_3d(io.read_still(file).pixels)[..., 0] for file in files), truth, threads=1)
    return time.perf_counter() - began, _status_bytes("VmHWM") / 2**20


if __name__ == "__main__":
    run(__doc__, [own, memory])
