"""Batches and the command line: agreement with whole runs, workers, memory and response times."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dimtarget as dt
from common import Data, best_seconds, print_table, run
from dimtarget import batch, io

COMMAND = [sys.executable, "-c", "from dimtarget.cli import main; raise SystemExit(main())"]


def thermal_clips(data: Data, count: int) -> list[Path]:
    return io.list_images(data.folder / "thermal-clips")[:: 32 // count][: data.limit]


def best_times(jobs: Mapping[str, Callable[[], object]], rounds: int = 3) -> dict[str, float]:
    return dict(zip(jobs, best_seconds(jobs.values(), rounds), strict=True))


def command(*arguments: object) -> None:
    subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, check=True)


def agreement_of(whole: list[NDArray[Any]], cut: list[NDArray[Any]], truth: list[Any]) -> list[float]:
    """Each list has an entry for each frame."""
    first, second = dt.evaluate(whole, truth), dt.evaluate(cut, truth)
    before, after = first.target_scores > 0, second.target_scores > 0
    return [
        first.targets,
        100 * np.mean(before == after),
        100 * after[before].mean(),
        first.pd,
        second.pd,
        first.false,
        second.false,
    ]


def cut_clips(files: list[Path], chunk: int, truth_of: Callable[[Path], Path]) -> list[float]:
    whole, cut, truth = [], [], []
    for path in files:
        (rows,) = batch.detect_files(path, clip=True).values()
        pieces, boxes = batch.detect_clip(path, chunk=chunk), io.read_truth(truth_of(path), clip=path)
        for key, targets in boxes.items():
            whole.append(rows[rows["frame"] == key.frame])
            cut.append(pieces[pieces["frame"] == key.frame])
            truth.append(targets)
    return agreement_of(whole, cut, truth)


def tiled(image: NDArray[Any], truth: Any, tile: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "mosaic.npy"), image)
        return agreement_of([dt.detect(image)], [batch.detect_mosaic(path, tile=tile)], [truth])


def patchwork(data: Data) -> tuple[NDArray[Any], NDArray[Any]]:
    """64 unrelated stills side by side, which is as uneven as a mosaic can be."""
    images = dict(list(data.images("irstd1k-check/images").items())[:64])
    truth, boxes = io.read_truth(data.folder / "irstd1k-check" / "truth.csv"), []
    mosaic = np.zeros((4096, 4096), np.float32)
    for number, (name, image) in enumerate(images.items()):
        top, left = 512 * (number // 8), 512 * (number % 8)
        mosaic[top : top + 512, left : left + 512] = image
        boxes += [
            (x["row"] + top, x["col"] + left, x["height"], x["width"])
            for x in truth.get(io.FrameKey(name), [])
        ]
    return mosaic, np.array(boxes)


def agreement(data: Data) -> None:
    faint, clear = (
        dt.fields.Scene((4096, 4096), targets=[dt.fields.Target(amplitude=peak)] * 1000, seed=0).clip(1)
        for peak in (60, 90)
    )
    trimmed = [dt.detect(faint.images[0])], [dt.detect(faint.images[0, :-1, :-1])], [faint.truth]
    aircraft = sorted(path for path in (data.folder / "aircraft").iterdir() if path.is_dir())
    truth_of = partial(Path.with_suffix, suffix=".csv")
    rows = {
        "Thermal clips, pieces of 100 frames": cut_clips(thermal_clips(data, 16), 100, truth_of),
        "Aircraft, pieces of 60 frames": cut_clips(aircraft, 60, truth_of),
        "Simulated clear targets, tiles of 2048": tiled(clear.images[0], clear.truth, 2048),
        "Simulated marginal targets, tiles of 2048": tiled(faint.images[0], faint.truth, 2048),
        "The same, uncut but for its last row and column": agreement_of(*trimmed),
        "64 stills side by side, tiles of 2048": tiled(*patchwork(data), 2048),
    }
    columns = ["targets", "same verdict, %", "kept, %", "Pd whole", "Pd cut", "false whole", "false cut"]
    print_table("Cut against whole runs", columns, rows, 1)


def workers(data: Data) -> None:
    from distributed import Client, LocalCluster

    files = thermal_clips(data, 8)
    jobs: dict[str, Callable[[], object]] = {}
    with contextlib.ExitStack() as stack:
        for count in (1, 2):
            cluster = LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            )
            client = stack.enter_context(Client(stack.enter_context(cluster)))  # type: ignore[no-untyped-call]
            jobs[f"Dask {count}"] = partial(batch.detect_files, files, executor=client)
            jobs[f"--workers {count}"] = partial(command, "detect", *files, "--workers", count)
        best = best_times(jobs)
    pairs = {name: (best[f"{name} 1"], best[f"{name} 2"]) for name in ("Dask", "--workers")}
    rows = {name: [one, two, one / two] for name, (one, two) in pairs.items()}
    print_table(f"{len(files)} thermal clips, seconds", ["one worker", "two", "ratio"], rows, 2)


def overlap(data: Data) -> None:
    def in_turn(files: list[Path]) -> None:
        for file in files:
            frame = io.read_still(file)
            dt.detect(frame.pixels, channel_axis=frame.channel_axis, threads=1)

    files = io.list_images(data.folder / "irstd1k-check" / "images")[: data.limit]
    jobs: dict[str, Callable[[], object]] = {
        "in turn": partial(in_turn, files),
        "overlapped": partial(batch.detect_files, files, threads=1),
    }
    best = best_times(jobs, 5)
    print_table(f"Decoding and searching {len(files)} PNG files", best, {"seconds": best.values()}, 2)


def memory(data: Data) -> None:
    """The mosaic is a FITS file, whose windows are read and not mapped, so the peak is all the process's."""
    from astropy.io import fits

    side, strip = 16384, np.random.default_rng(0).normal(1000, 10, (1024, 16384)).astype(">i2")
    with tempfile.TemporaryDirectory() as folder:
        header = fits.PrimaryHDU(strip).header
        header["NAXIS2"] = 2 * side
        with fits.StreamingHDU(path := f"{folder}/mosaic.fits", header) as file:
            for _ in range(2 * side // len(strip)):
                file.write(strip)
        start = time.perf_counter()
        process = subprocess.Popen([*COMMAND, "detect", path, "--tile", "2048", "-o", f"{folder}/found.csv"])
        usage = os.wait4(process.pid, 0)[2]
        row = [Path(path).stat().st_size / 2**20, usage.ru_maxrss / 2**10, time.perf_counter() - start]
    print_table(
        "A mosaic of 32768 x 16384", ["file, MiB", "peak memory, MiB", "seconds"], {"--tile 2048": row}, 0
    )


def seconds_to_stop(*arguments: object) -> float:
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as process:
        time.sleep(1.5)
        os.killpg(process.pid, signal.SIGINT)
        start = time.perf_counter()
        process.communicate()
    if process.returncode != 130:
        raise RuntimeError(f"the command ended with {process.returncode}, not by Ctrl-C")
    return time.perf_counter() - start


def response(data: Data) -> None:
    with tempfile.TemporaryDirectory() as folder:
        np.save(
            large := f"{folder}/large.npy",
            np.random.default_rng(0).integers(0, 255, (16384, 16384), np.uint8),
        )
        clips = ["detect", data.folder / "thermal-clips", "-o", f"{folder}/found.csv"]
        seconds = {
            **best_times({"--help": partial(command, "--help")}, 10),
            "Ctrl-C, clips": seconds_to_stop(*clips),
            "Ctrl-C, two workers": seconds_to_stop(*clips, "--workers", 2),
            "Ctrl-C, within a 16384 x 16384 frame": seconds_to_stop("detect", large, "--threads", 1),
        }
    print_table("Response", ["seconds"], {name: [value] for name, value in seconds.items()}, 2)


if __name__ == "__main__":
    run(__doc__, [agreement, workers, overlap, memory, response])
