"""Filters learned from pairs of images."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._core import learned as _learned
from dimtarget._examples import Images, each_image, each_masked, in_step, with_gaps
from dimtarget._models import Saved
from dimtarget.filters._features import BankName, Selection, choose, feature_names, feature_set
from dimtarget.filters._report import Report


class LearnedFilter(Saved):
    """A local filter from `learn` or `dimtarget.load`. Call it on an image.

    Attributes
    ----------
    report
        What `learn` measured. A model file does not hold it, so a loaded filter has None.
    """

    _core_type = _learned.LearnedFilter
    _core: _learned.LearnedFilter

    def __init__(self, core: _learned.LearnedFilter, report: Report | None = None) -> None:
        self._core = core
        self.report = report

    def __call__(
        self, image: ArrayLike, *, mask: ArrayLike | None = None, threads: int | None = None
    ) -> NDArray[np.float32]:
        """Filter a 2-D image that has the units of the training inputs. Its borders are mirrored.

        Masked (True) and non-finite pixels give NaN. Their neighbours see a local mean in their place.
        """
        return self._core(with_gaps(image, mask), threads)

    @property
    def bank(self) -> str:
        """The name of the feature bank."""
        return self._core.features().bank.name

    @property
    def features(self) -> list[str]:
        """The names of the features in use."""
        used = self._core.features()
        names = _learned.feature_names(used.bank)
        return [names[i] for i in used.indices]

    @property
    def leaves(self) -> list[int]:
        """The number of leaves in each tree. A boosted filter starts with a linear model, of one leaf."""
        return self._core.leaves()

    @property
    def cost(self) -> float:
        """Operations per pixel, as `budget` counts them."""
        return self._core.cost()

    def __repr__(self) -> str:
        size = f"{len(self.features)} {self.bank} features, {len(self.leaves)} trees"
        return f"<LearnedFilter: {size}, {self.cost:.0f} operations per pixel>"


def learn(
    inputs: Images,
    wanted: Images,
    *,
    mask: Images | None = None,
    budget: float | None = None,
    bank: BankName = "centred",
    features: Selection = None,
    stopping: Literal["blocks", "interval"] | None = "blocks",
    trees: int | None = None,
    leaves: int | None = None,
    max_depth: int | None = None,
    min_samples: int | None = None,
    ridge: float | None = None,
    rate: float | None = None,
    samples: int = _learned.DEFAULT_SAMPLES,
    threads: int | None = None,
) -> LearnedFilter:
    """Learn a local filter that turns `inputs` into `wanted`, with the least squared error.

    The filter is made of regression trees with linear leaves on local features (Kopenkov, 2013).

    Parameters
    ----------
    inputs, wanted
        A 2-D image each, or as many images each in a (frame, row, col) array or any iterable. They are
        read once, a pair at a time. A masked or non-finite wanted pixel is not learned from.
    mask
        True where an input pixel is to be ignored, as non-finite ones are: one mask for all inputs, or one
        each. Only pixels whose whole window is clear of them are learned from.
    budget
        The most operations per pixel that the filter may cost.
    bank
        `"centred"` box means and differences, sliding `"haar"` coefficients, or the `"ring"` of pixels
        around a 3x3 hole.
    features
        The candidates: so many of the bank's first, or a list from `feature_names` in the order to try.
    stopping
        `"blocks"` keeps a feature if it lowers the error on held-out blocks significantly. `"interval"` is
        the published rule, on random splits of the pixels. None keeps all, and validates nothing.
    trees
        The most trees. By default one tree or up to 16 boosted ones, whichever validates better.
    leaves, max_depth
        Limits on each tree. By default 64 leaves in a single tree and 16 in a boosted one (ring: 8).
    min_samples
        The fewest pixels in a leaf; by default 200 (ring: 1000).
    ridge
        The penalty on the weights of standardised features; by default 1 (ring: 100).
    rate
        The factor on each tree; by default 1 / sqrt(trees).
    samples
        The most pixels to learn from. More are sampled evenly, so memory does not grow with the images.
    threads
        All cores by default. The filter does not depend on it.
    """
    options = _learned.LearnOptions(
        budget=budget,
        stopping=choose("stopping", stopping or "none", _learned.Stopping.__members__),
        trees=trees,
        leaves=leaves,
        max_depth=max_depth,
        min_samples=min_samples,
        ridge=ridge,
        rate=rate,
        threads=threads,
    )
    examples = _learned.Examples(feature_set(bank, features), samples)
    pairs = in_step(
        each_masked(inputs, mask, "input"), each_image(wanted, "wanted"), "inputs", "wanted images"
    )
    for image, goal in pairs:
        examples.add(image, with_gaps(goal, name="wanted"))
    learned = _learned.learn(examples, options)
    return LearnedFilter(learned.filter, Report._from_core(learned.report, feature_names(bank)))
