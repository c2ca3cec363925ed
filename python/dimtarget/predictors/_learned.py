"""Clutter predictors that are trained on frames without labels, and their baseline."""

from typing import Any, Self

from dimtarget._core import learned as _learned
from dimtarget._examples import Images, each_masked
from dimtarget._models import Saved
from dimtarget.predictors._base import Predictor


class Uniform(Predictor):
    """The mean of a square window: the baseline that other predictors should beat.

    Parameters
    ----------
    size
        The window's side in pixels; odd.
    hole
        The side of the central square that is left out: odd, or 0. Without a hole, the mean absorbs
        1 / size**2 of a one-pixel target.
    """

    def __init__(self, *, size: int = _learned.UNIFORM_SIZE, hole: int = _learned.UNIFORM_HOLE) -> None:
        super().__init__(_learned.UniformPredictor(size, hole))
        self._options = {"size": size, "hole": hole}

    def __getstate__(self) -> dict[str, int]:
        return self._options

    def __setstate__(self, options: dict[str, int]) -> None:
        Uniform.__init__(self, **options)

    def __repr__(self) -> str:
        return "Uniform(size={size}, hole={hole})".format(**self._options)


class _Trained(Predictor, Saved):
    _core: Any

    def __init__(self, core: object = None) -> None:
        if not isinstance(core, self._core_type):
            raise TypeError(f"make this predictor with {type(self).__name__}.train(frames) or dimtarget.load")
        self._core = core


class Tree(_Trained):
    """A regression tree that picks a linear predictor to suit the texture around each pixel.

    It sees the 40 pixels of a 7x7 window outside its central 3x3, so a target up to 3 pixels wide is left
    whole. Use it on frames in the units that it was trained on.
    """

    _core_type = _learned.TreePredictor

    @classmethod
    def train(
        cls,
        frames: Images,
        *,
        mask: Images | None = None,
        trees: int | None = None,
        leaves: int | None = None,
        min_samples: int | None = None,
        ridge: float | None = None,
        samples: int = _learned.DEFAULT_SAMPLES,
        threads: int | None = None,
    ) -> Self:
        """Fit to one frame or many. They need no labels, and may hold a few targets.

        The options are those of `filters.learn`. By default there is one tree of 8 leaves; `leaves=1` gives
        the best linear predictor.
        """
        options = _learned.LearnOptions(
            trees=trees, leaves=leaves, min_samples=min_samples, ridge=ridge, threads=threads
        )
        return cls(_learned.TreePredictor.train(_ring_examples(frames, mask, samples), options))

    def __repr__(self) -> str:
        return "<Tree predictor>"


class RBF(_Trained):
    """A growing network of radial basis functions (Li and Tursun) on the same ring of pixels as `Tree`."""

    _core_type = _learned.RbfPredictor

    @classmethod
    def train(
        cls,
        frames: Images,
        *,
        mask: Images | None = None,
        units: int = _learned.RBF_DEFAULTS.units,
        spread: float = _learned.RBF_DEFAULTS.spread,
        ridge: float = _learned.RBF_DEFAULTS.ridge,
        goal: float = _learned.RBF_DEFAULTS.goal,
        samples: int = _learned.RBF_SAMPLES,
    ) -> Self:
        """Fit to one frame or many, by making the worst-predicted pixel's ring a new centre, time after time.

        Parameters
        ----------
        frames, mask, samples
            As for `filters.learn`.
        units
            The most centres.
        spread
            The distance at which a unit falls to a half, over the rings' root mean square norm.
        ridge
            The penalty on all weights.
        goal
            Growth stops at this root mean square training error, in the frames' units.
        """
        options = _learned.RbfOptions(units=units, spread=spread, ridge=ridge, goal=goal)
        return cls(_learned.RbfPredictor.train(_ring_examples(frames, mask, samples), options))

    @property
    def units(self) -> int:
        """The number of centres."""
        return int(self._core.units())

    def __repr__(self) -> str:
        return f"<RBF predictor: {self.units} units>"


def _ring_examples(frames: Images, mask: Images | None, samples: int) -> _learned.Examples:
    examples = _learned.Examples(_learned.FeatureSet(_learned.Bank.ring, []), samples)
    for frame in each_masked(frames, mask, "frame"):
        examples.add(frame, frame)
    return examples
