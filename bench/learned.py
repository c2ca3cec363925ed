"""Learned filters beside LightGBM, and the learned clutter predictors on real backgrounds."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, TypeAlias

import numpy as np
import skimage.data
from lightgbm import LGBMRegressor
from numpy.typing import NDArray
from scipy import ndimage
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

from common import Data, best_seconds, print_table, run
from dimtarget import diagnostics, filters
from dimtarget._core import learned as core
from dimtarget.predictors import RBF, Predictor, Tree, Uniform
from memory import _status_bytes

Image: TypeAlias = NDArray[Any]
SIGMA = 20
LIGHTGBM: dict[str, Any] = {"n_jobs": 1, "force_col_wise": True, "random_state": 0, "verbose": -1}


def checkerboard(shape: tuple[int, ...], side: int) -> NDArray[np.bool_]:
    """True on the tiles that are held out."""
    return np.asarray((np.indices(shape) // side).sum(axis=0) % 2 == 1)


def photograph(name: str) -> Image:
    return np.asarray(np.atleast_3d(getattr(skimage.data, name)()).mean(axis=-1))


def with_noise(image: Image, sigma: float) -> Image:
    return image + np.random.default_rng(0).normal(0, sigma, image.shape)


def feature_rows(image: Image, features: int | list[str]) -> Image:
    return np.ascontiguousarray(np.moveaxis(filters.features(image, features=features), 0, -1), float)


def beside_lightgbm(spoiled: Image, clean: Image, unit: float) -> list[list[float]]:
    """Errors over `unit`, and then times, for the default filter and for LightGBM."""
    held = checkerboard(clean.shape, 64)
    wanted = np.where(held, np.nan, clean)
    start = time.thread_time()
    model = filters.learn(spoiled, wanted, threads=1)
    whole = time.thread_time() - start

    rows = feature_rows(spoiled, 12)
    training, flat = (rows[~held], clean[~held]), rows.reshape(-1, 12)
    peer = LGBMRegressor(n_estimators=200, num_leaves=31, learning_rate=0.1, **LIGHTGBM)
    fit, peer_fit, apply, peer_apply = best_seconds(
        [
            lambda: filters.learn(spoiled, wanted, features=model.features, stopping=None, threads=1),
            lambda: peer.fit(*training),
            lambda: model(spoiled, threads=1),
            lambda: peer.booster_.predict(flat, num_threads=1),
        ],
        rounds=3,
    )
    outputs = [model(spoiled), np.reshape(np.asarray(peer.booster_.predict(flat)), clean.shape)]
    same_rows = feature_rows(spoiled, model.features)
    (same_fit,) = best_seconds([partial(peer.fit, same_rows[~held], clean[~held])], rounds=2)
    errors = [output[held] - clean[held] for output in outputs]
    errors.append(peer.booster_.predict(same_rows[held]) - clean[held])
    return [
        [float(np.mean(error**2)) / unit for error in errors],
        [1e3 * apply, peer_apply / apply, 1e3 * fit, peer_fit / fit, same_fit / fit, 1e3 * whole],
    ]


def restoring(_: Data) -> None:
    """Denoising and deblurring with default options, on one thread."""
    images = {name: photograph(name) for name in ("camera", "astronaut", "brick", "moon")}
    results = {name: beside_lightgbm(with_noise(x, SIGMA), x, SIGMA**2) for name, x in images.items()}
    blurred = with_noise(ndimage.gaussian_filter(images["camera"], 1.5), 2)
    unit = float(np.mean((blurred - images["camera"]) ** 2))
    results["camera, deblurred"] = beside_lightgbm(blurred, images["camera"], unit)
    columns = ["dimtarget", "LightGBM, 12 features", "LightGBM, dimtarget's features"]
    print_table("Held-out error over the input's", columns, {k: v[0] for k, v in results.items()}, 4)
    columns = ["apply, ms", "times faster", "fit, ms", "times faster"]
    columns += ["on equal features", "validated fit, ms"]
    print_table("Speed beside LightGBM on 12 features", columns, {k: v[1] for k, v in results.items()}, 1)


def other_learners(_: Data) -> None:
    """What a network, and trees that score splits with constant leaves, do on the same 12 features."""
    clean = photograph("camera")
    held = checkerboard(clean.shape, 64)
    noisy = with_noise(clean, SIGMA)
    rows = feature_rows(noisy, 12)
    standard = (rows - rows[~held].mean(axis=0)) / rows[~held].std(axis=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network = MLPRegressor(hidden_layer_sizes=(64, 32), max_iter=20, random_state=0)
        network.fit(standard[~held], (clean - rows[..., 0])[~held] / SIGMA)
    constant = DecisionTreeRegressor(max_leaf_nodes=64, min_samples_leaf=20, random_state=0)
    linear = LGBMRegressor(n_estimators=1, num_leaves=64, learning_rate=1, linear_tree=True, **LIGHTGBM)
    ours = filters.learn(noisy, np.where(held, np.nan, clean), features=12, trees=1, stopping=None)
    outputs = {
        "scikit-learn MLP (64, 32)": (rows[held][:, 0] + SIGMA * network.predict(standard[held]), 0.151),
        "scikit-learn tree": (constant.fit(rows[~held], clean[~held]).predict(rows[held]), 0.225),
        "one LightGBM linear tree": (
            linear.fit(rows[~held], clean[~held]).booster_.predict(rows[held]),
            0.225,
        ),
        "one dimtarget tree": (ours(noisy)[held], 0.159),
    }
    table = {k: [np.mean((y - clean[held]) ** 2) / SIGMA**2, study] for k, (y, study) in outputs.items()}
    print_table("Error over the noise variance", ["measured", "NumPy study"], table, 3)


def crop(image: Image, rows: int, cols: int) -> Image:
    top, left = (image.shape[0] - rows) // 2, (image.shape[1] - cols) // 2
    return image[top : top + rows, left : left + cols]


def trained_predictors(frame: Image, held: NDArray[np.bool_] | None) -> dict[str, Predictor]:
    return {
        "7x7 mean": Uniform(),
        "ring mean": Uniform(hole=3),
        "RBF": RBF.train(frame, mask=held),
        "linear": Tree.train(frame, mask=held, leaves=1),
        "tree": Tree.train(frame, mask=held),
    }


def rescaled_networks(frame: Image, training: NDArray[np.bool_]) -> dict[str, Image]:
    """Residuals of networks with the paper's spread of 5, on other scalings of the ring."""
    ring = filters.features(frame, bank="ring").reshape(40, -1)
    centre = Uniform(hole=3).residual(frame).ravel()
    mean = frame.ravel() - centre
    chosen = np.random.default_rng(0).choice(np.flatnonzero(training), 6000, replace=False)

    def residual(level: Image | float, scale: Image | float, ridge: float) -> Image:
        inputs, targets = (ring + level) / scale, (centre + level) / scale
        options = core.RbfOptions(units=40, spread=5, ridge=ridge, goal=0)
        network = core.RbfNetwork.fit(inputs[:, chosen], targets[chosen], options)
        return np.reshape((targets - network(inputs)) * scale, frame.shape)

    return {
        "RBF on grey levels": residual(mean, 1, 1e-6),
        "RBF on grey / 255": residual(mean, 255, 1e-6),
        "RBF over the local deviation": residual(0, np.sqrt(ring.var(axis=0) + 4), 1e-3),
    }


def clutter(data: Data) -> None:
    """The predictors on the middle of each background plus noise, trained on half of its 32x32 tiles."""
    held = checkerboard((230, 320), 32)
    inside = np.pad(np.ones((224, 314), bool), 3)
    deviations: dict[str, list[float]] = {}
    for name, image in data.images("backgrounds").items():
        frame = with_noise(crop(image, 230, 320), 2)
        residuals = {k: p.residual(frame) for k, p in trained_predictors(frame, held).items()}
        for k, residual in (residuals | rescaled_networks(frame, ~held & inside)).items():
            deviations.setdefault(k, []).append(float(residual[held & inside].std()))
        if name == "S2_3":
            one_frame(residuals, held & inside)

    study = {"tree": 4.0, "linear": 3.6, "RBF": 3.5, "RBF on grey levels": -8.3, "RBF on grey / 255": 3.3}
    study["RBF over the local deviation"] = 1.7
    gains = {
        k: [np.median(20 * np.log10(np.divide(deviations["ring mean"], deviations[k]))), study[k]]
        for k in study
    }
    print_table("Median gain over the ring mean, dB", ["measured", "NumPy study"], gains, 1)
    wins = np.less(deviations["tree"], deviations["linear"])
    print(f"The tree beats one linear fit on {wins.sum()} of {wins.size} frames (NumPy study: 39 of 43).\n")


def one_frame(residuals: dict[str, Image], tested: NDArray[np.bool_]) -> None:
    study = {"7x7 mean": 6.92, "ring mean": 7.88, "RBF": 4.24, "linear": 4.18, "tree": 4.08}
    table = {name: [residuals[name][tested].std(), expected] for name, expected in study.items()}
    print_table("S2_3: residual deviation", ["measured", "NumPy study"], table, 2)
    tests = [diagnostics.jarque_bera, diagnostics.whiteness, diagnostics.friedman]
    statistics = {"7x7 mean": [6300, 21800, 940], "RBF": [4000, 3800, 69], "tree": [3700, 3500, 76]}
    table = {
        k: [*(test(crop(residuals[k], 100, 100)).statistic for test in tests), *v]
        for k, v in statistics.items()
    }
    print_table(
        "S2_3: tests of the central 100x100", ["JB", "Q", "F", "study JB", "study Q", "study F"], table, 0
    )


def sizes(_: Data) -> None:
    """Time per pixel for a filter and each predictor, on small and large images, on one thread."""
    clean = photograph("camera")
    noisy = with_noise(clean, SIGMA).astype(np.float32)
    models: dict[str, Callable[..., object]] = {
        "filter": filters.learn(noisy, clean, stopping=None),
        "filter, budget 60": filters.learn(noisy, clean, budget=60),
        "filter, Haar bank": filters.learn(noisy, clean, bank="haar", stopping=None),
        **{name: predictor.residual for name, predictor in trained_predictors(noisy, None).items()},
    }
    sides = [61, 512, 2048]
    images = [np.tile(noisy, (4, 4))[:side, :side].copy() for side in sides]
    table = {
        name: 1e9
        * np.divide(best_seconds([partial(model, x, threads=1) for x in images], 5), np.square(sides))
        for name, model in models.items()
    }
    print_table("Nanoseconds per pixel", [f"{side}x{side}" for side in sides], table, 1)


def many_images(_: Data) -> None:
    """Peak memory and time for default training on streams of 512x512 pairs, with 1 and 2 threads."""
    table = {}
    for count, threads in [(10, 1), (10, 2), (1000, 1)]:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            table[f"{count} pairs, threads={threads}"] = fresh.submit(
                train_on_stream, count, threads
            ).result()
    print_table("Training on many images", ["extra peak memory, MB", "seconds"], table, 1)


def train_on_stream(count: int, threads: int) -> list[float]:
    clean = photograph("camera")
    noisy = with_noise(clean, SIGMA)
    before, start = _status_bytes("VmRSS"), time.perf_counter()
    inputs, wanted = (map(partial(np.roll, image), range(count)) for image in (noisy, clean))
    filters.learn(inputs, wanted, threads=threads)
    return [(_status_bytes("VmHWM") - before) / 1e6, time.perf_counter() - start]


if __name__ == "__main__":
    run(__doc__, [restoring, other_learners, clutter, sizes, many_images])
