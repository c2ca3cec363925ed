"""Trees that score the detector's peaks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.lib import recfunctions
from numpy.typing import ArrayLike, NDArray

from dimtarget._core import detect as _core
from dimtarget._examples import Images, each_masked, in_step, with_gaps
from dimtarget._models import Saved
from dimtarget._options import ModelLike, core_options
from dimtarget._targets import BOX_COLUMNS, as_targets

Variants: TypeAlias = Callable[
    [NDArray[Any], NDArray[np.float64]], Iterable[tuple[ArrayLike, ArrayLike, float]]
]


@dataclass(frozen=True)
class VerifierReport:
    """How a verifier does on frames that it has not seen. Pd is in percent.

    Each third of the frames is scored by trees that were grown on the other two.

    Attributes
    ----------
    pd_before, pd_after
        With the shipped trees and with these, at `false_per_frame` false detections a frame.
    pd_limit
        The targets at which the detector has a peak to rescore. No verifier finds more.
    """

    frames: int
    targets: int
    false_per_frame: float
    pd_before: float
    pd_after: float
    pd_limit: float

    def __str__(self) -> str:
        return (
            f"Held-out Pd at {self.false_per_frame:g} false a frame: {self.pd_before:.1f}% before, "
            f"{self.pd_after:.1f}% after (at most {self.pd_limit:.1f}%; {self.targets:,} targets "
            f"in {self.frames:,} frames)"
        )


class Verifier(Saved):
    """Trees that score the detector's peaks where structure rules the background.

    The shipped ones, "infrared", do so by default. Pass your own as `verifier=` to replace them. Get them
    from `Verifier.train` or `dimtarget.load`.

    Attributes
    ----------
    report
        From training; None for a verifier that was loaded.
    """

    _core_type = _core.Verifier

    def __init__(self, core: _core.Verifier, report: VerifierReport | None = None) -> None:
        if not isinstance(core, _core.Verifier):
            raise TypeError("a Verifier comes from Verifier.train or dimtarget.load")
        self._core = core
        self.report = report

    @classmethod
    def train(
        cls,
        images: Images,
        truth: Iterable[ArrayLike],
        *,
        start: ModelLike | None = "infrared",
        polarity: Literal["bright", "dark", "both"] = "bright",
        mask: Images | None = None,
        variants: Variants | None = None,
        trees: int | None = None,
        leaves: int | None = None,
        threads: int | None = None,
    ) -> Self:
        """Fit a verifier, and its false-alarm curve, to labelled frames.

        Parameters
        ----------
        images
            A stack, or any iterable of 2-D images, of any shapes. They are read once, one at a time.
            Keep the frames of one clip together, so that they are held out together.
        truth
            One entry an image, with all its targets, as `evaluate` takes it.
        start
            The verifier to refine, as `verifier=` takes it. None starts from the peaks' heights alone.
        polarity, threads
            As for `detect`.
        mask
            True where pixels are to be ignored: one for all images, or one each.
        variants
            Called with each image and its (n, 4) boxes. It yields altered copies to learn from too, as
            (image, boxes, weight of each target), where an original's targets have a weight of 1.
        trees, leaves
            The trees in each of the three forests (default 200), and the most leaves in one (default 16).
        """
        options = _core.VerifierOptions()
        search = core_options({"polarity": polarity, "threads": threads, "verifier": start})
        options.start, options.polarity, options.threads = search.verifier, search.polarity, search.threads
        options.trees = options.trees if trees is None else trees
        options.leaves = options.leaves if leaves is None else leaves
        trainer = _core.VerifierTrainer(options)
        pairs = in_step(each_masked(images, mask, "image"), truth, "images", "entries of truth")
        for index, (image, targets) in enumerate(pairs):
            try:
                _add(trainer, image, targets, variants)
            except ValueError as error:
                raise ValueError(f"image {index}: {error}") from error
        trained = trainer.fit()
        return cls(trained.verifier, VerifierReport(**trained.report))


def _add(
    trainer: _core.VerifierTrainer, image: NDArray[Any], truth: ArrayLike, variants: Variants | None
) -> None:
    boxes = _boxes(truth, image)
    trainer.add(image, boxes.tolist())
    for copy, targets, weight in variants(image, boxes) if variants else ():
        pixels = with_gaps(copy, name="variant")
        trainer.add_variant(pixels, _boxes(targets, pixels).tolist(), weight)


def _boxes(truth: ArrayLike, image: NDArray[Any]) -> NDArray[np.float64]:
    array = np.asarray(truth)
    if array.dtype == bool and array.shape != image.shape:
        raise ValueError(f"its truth is a mask of shape {array.shape}, but the image has {image.shape}")
    return recfunctions.structured_to_unstructured(as_targets(array)[list(BOX_COLUMNS)])
