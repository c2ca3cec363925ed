"""The results of Kopenkov (2013) on tree filters, and of Li and Tursun on clutter prediction."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib import cbook
from numpy.typing import NDArray

from dimtarget import diagnostics, fields, filters, io
from dimtarget._core import learned as _core
from dimtarget.experiments._study import Measures, Options, Study
from dimtarget.predictors import RBF, Predictor, Tree, Uniform

_Image = NDArray[np.float64]


def _grey(path: Path) -> _Image:
    return np.asarray(np.atleast_3d(io.read_still(path).pixels).mean(axis=-1, dtype=np.float64))


def _held_out(shape: tuple[int, ...], side: int) -> NDArray[np.bool_]:
    return np.asarray((np.indices(shape) // side).sum(axis=0) % 2 == 1)


def _denoising_error(seed: int, options: Options, features: int) -> float:
    """One tree's squared error on the tiles that it has not seen, over the noise variance."""
    if options["noise"] <= 0:
        raise ValueError(f"noise must be positive, not {options['noise']}")
    clean = _grey(options.get("image") or Path(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    noisy = clean + np.random.default_rng(seed).normal(0, options["noise"], clean.shape)
    held = _held_out(clean.shape, 64)
    tree = {name: options[name] for name in ("leaves", "max_depth", "min_samples") if name in options}
    wanted = np.where(held, np.nan, clean)
    model = filters.learn(noisy, wanted, features=features, trees=1, stopping=None, threads=1, **tree)
    return float(np.mean((model(noisy, threads=1) - clean)[held] ** 2) / options["noise"] ** 2)


def _denoising_trial(seed: int, options: Options) -> Measures:
    return {"error": _denoising_error(seed, options, options["features"])}


def _stopping_trial(seed: int, options: Options) -> Measures:
    fewer, more = (_denoising_error(seed, options, options["features"] - less) for less in (1, 0))
    return {"log_splits": np.log10(_core.splits_to_separate(fewer, more))}


_PREDICTORS: dict[str, Callable[[_Image, NDArray[np.bool_]], Predictor]] = {
    "uniform": lambda frame, held: Uniform(),
    "rbf": lambda frame, held: RBF.train(frame, mask=held),
    "tree": lambda frame, held: Tree.train(frame, mask=held, threads=1),
}


def _residual_trial(seed: int, options: Options) -> Measures:
    if "image" in options:
        clean = _grey(options["image"])
    else:
        scene = fields.Scene((230, 320), targets=0, clutter=options["clutter"], noise=0, seed=seed)
        clean = scene.clip(1, threads=1).images[0].astype(np.float64)
    frame = clean + np.random.default_rng(seed).normal(0, options["noise"], clean.shape)
    held = _held_out(frame.shape, 32)
    residual = _PREDICTORS[options["predictor"]](frame, held).residual(frame, threads=1)
    baseline = Uniform().residual(frame, threads=1)
    top, left = (max(side - 100, 0) // 2 for side in frame.shape)
    centre = residual[top : top + 100, left : left + 100]
    friedman = diagnostics.friedman(centre)
    return {
        "gain": 20 * np.log10(baseline[held].std() / residual[held].std()),
        "friedman": friedman.statistic,
        "friedman_p": friedman.p,
        "kendall_passed": 100 * (diagnostics.kendall(centre[:20, :10]).p > 0.05),
    }


_FILTER = {"image": Path, "noise": 20.0, "features": 12, "leaves": int, "max_depth": int, "min_samples": int}
DENOISING = Study(_denoising_trial, _FILTER, {"error": "Held-out error over the noise variance"})
STOPPING = Study(_stopping_trial, _FILTER, {"log_splits": "log10 of the splits that accept the last feature"})
RESIDUALS = Study(
    _residual_trial,
    {"predictor": tuple(_PREDICTORS), "image": Path, "clutter": 200.0, "noise": 2.0},
    {
        "gain": "Gain over the 7 x 7 mean (dB)",
        "friedman": "Friedman's statistic",
        "friedman_p": "Its p-value",
        "kendall_passed": "Patches that pass Kendall's test (%)",
    },
)
