"""The cost per pixel of unusual inputs, on one thread."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import dimtarget as dt
from common import Data, best_seconds, print_table, run
from peers import Image

Case = tuple[str, Image, dict[str, Any]]


def _cases(frame: Image) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    rows, cols = np.indices(frame.shape)
    noise = rng.standard_normal(frame.shape, np.float32)
    yield "the main path: 640 x 512, uint8", frame, {}
    for dtype in ("uint16", "int64", "float16", "float32", "float64", ">i2"):
        yield dtype, frame.astype(dtype), {}
    yield "transposed", frame.astype(np.float32).T, {}
    yield "white noise", noise, {}
    yield "32 x 32", frame[:32, :32], {}
    yield "8 x 40960", frame.reshape(64, 8, 640).transpose(1, 0, 2).reshape(8, -1), {}
    yield "40960 x 8", frame.T.reshape(80, 8, 512).transpose(0, 2, 1).reshape(-1, 8), {}
    yield "a signal", frame.ravel(), {}
    yield "3840 x 2048", np.tile(frame, (4, 6)), {}
    yield "half masked", frame, {"mask": rows + cols > 576}
    yield "1% NaN", np.where(rng.random(frame.shape) < 0.01, np.nan, frame), {}
    yield "sparse counts", rng.poisson(0.002, frame.shape), {}
    yield "550 targets", noise + 30 * np.exp(-((rows % 24 - 12) ** 2 + (cols % 24 - 12) ** 2) / 1.28), {}
    for options in ({"pfa": 1e-4}, {"pfa": 1e-3}, {"polarity": "both"}, {"size": 8}, {"predictor": "smooth"}):
        yield ", ".join(f"{name} {value}" for name, value in options.items()), frame, options
    yield "a 15 x 15 template", frame, {"template": np.eye(15)}
    yield (
        "colour, each value",
        np.dstack([frame + 2 * rng.standard_normal(frame.shape, np.float32) for _ in range(3)]),
        {"channel_axis": -1},
    )
    yield "200 bands, each value", rng.standard_normal((128, 128, 200), np.float32), {"channel_axis": -1}
    yield "64 x 128 x 128 volume", rng.standard_normal((64, 128, 128), np.float32), {"spatial_dims": 3}


def costs(data: Data) -> None:
    cases = list(_cases(data.full_frames()[3]))
    seconds = best_seconds(
        (partial(dt.detect, image, threads=1, **options) for _, image, options in cases), 9
    )
    ns = {name: 1e9 * time / image.size for (name, image, _), time in zip(cases, seconds, strict=True)}
    rows = {name: (value, value / ns[cases[0][0]]) for name, value in ns.items()}
    print_table("dt.detect", ["ns a pixel", "over the main path"], rows, digits=1)


if __name__ == "__main__":
    run(__doc__, [costs])
