"""A simulated thermal camera. Lengths are in pixels, times in frames and brightness in counts."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_values
from dimtarget._core import fields as _core
from dimtarget.fields._arguments import as_seed, as_shape

if TYPE_CHECKING:
    from dimtarget.io import StrPath

_TARGET, _GROUP, _SCENE = _core.TARGET, _core.GROUP, _core.SCENE

TRUTH_DTYPE = np.dtype(
    [
        ("frame", "i8"),
        *((name, "f8") for name in ("row", "col", "height", "width")),
        *((name, "i8") for name in ("track", "class", "group")),
        ("amplitude", "f8"),
    ]
)


@dataclass(frozen=True, kw_only=True)
class Target:
    """A Gaussian spot, drawn in front of all clutter.

    Attributes
    ----------
    amplitude, size
        The mean peak, negative for a dark target, and the full width at half maximum.
    flicker, period
        The amplitude swings by the share `flicker`, once in `period` frames.
    wander, sway
        The deviations of a Brownian step and of a smooth excursion from the path, along each axis.
    position
        (row, col) in the world at frame 0. By default at random, away from other targets.
    velocity, speed
        (row, col) a frame. By default `speed` along a random heading; a speed of 0 hovers.
    label
        The `class` in the truth.
    first_frame, last_frame
        When it can be seen, both included.
    """

    amplitude: float = _TARGET["amplitude"]
    size: float = _TARGET["size"]
    flicker: float = _TARGET["flicker"]
    period: float = _TARGET["period"]
    wander: float = _TARGET["wander"]
    sway: float = _TARGET["sway"]
    speed: float = _TARGET["speed"]
    position: tuple[float, float] | None = None
    velocity: tuple[float, float] | None = None
    label: int = _TARGET["label"]
    first_frame: int = _TARGET["first_frame"]
    last_frame: int | None = None


@dataclass(frozen=True)
class Group:
    """Targets that travel together, about `spacing` apart.

    `position`, `velocity` and `speed` are as for a `Target`. A member's own position and velocity count from
    the group's, and its speed is unused.
    """

    members: Sequence[Target]
    _: KW_ONLY
    formation: Literal["flock", "line", "wedge"] = _GROUP["formation"]
    spacing: float = _GROUP["spacing"]
    speed: float = _GROUP["speed"]
    position: tuple[float, float] | None = None
    velocity: tuple[float, float] | None = None


class Frame(NamedTuple):
    """An image, the targets whose centres it shows, and the 2 x 3 matrix from (row, col, 1) to the world."""

    image: NDArray[np.float32]
    truth: NDArray[np.void]
    to_world: NDArray[np.float64]


class Clip(NamedTuple):
    """Frames joined along a first axis."""

    images: NDArray[np.float32]
    truth: NDArray[np.void]
    to_world: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Scene:
    """Targets over clouds and hills, seen by a moving camera with a faulty sensor.

    The world's coordinates are those of the frame that an unmoved camera sees. The truth has the columns
    `frame`, `row`, `col`, `height`, `width`, `track`, `class`, `group` (-1 if alone) and `amplitude`.

    Attributes
    ----------
    shape
        (rows, cols), each up to 16384.
    targets
        A list, or a number of default targets.
    groups
        Flocks and formations, besides `targets`.
    level, clutter, horizon
        The sky's brightness, about a cloud's contrast, and the sky's share of the frame (0 to 1).
    background
        An image to use instead of those three; centred, and mirrored past its edges.
    foreground, parallax
        The share of the frame that nearer trees cover, and how many times faster than the rest they move.
    pan, jitter
        The camera's (row, col) step each frame, and the deviation of its aim, new in each frame.
    rotation, zoom
        Its roll in degrees and the relative growth of its magnification, each frame.
    noise, stripes
        The deviations of the white noise and of each column's fixed offset.
    hot_pixels, hot_excess, dead_pixels
        Hot pixels read 0.5 to 1.5 times `hot_excess` too much, and dead ones read 0.
    """

    shape: tuple[int, int] = (512, 640)
    _: KW_ONLY
    targets: int | Sequence[Target] = _SCENE["random_targets"]
    groups: Sequence[Group] = ()
    level: float = _SCENE["level"]
    clutter: float = _SCENE["clutter"]
    horizon: float = _SCENE["horizon"]
    background: ArrayLike | None = None
    foreground: float = _SCENE["foreground"]
    parallax: float = _SCENE["parallax"]
    pan: tuple[float, float] = tuple(_SCENE["pan"])
    jitter: float = _SCENE["jitter"]
    rotation: float = _SCENE["rotation"]
    zoom: float = _SCENE["zoom"]
    noise: float = _SCENE["noise"]
    stripes: float = _SCENE["stripes"]
    hot_pixels: int = _SCENE["hot_pixels"]
    hot_excess: float = _SCENE["hot_excess"]
    dead_pixels: int = _SCENE["dead_pixels"]
    seed: int = _SCENE["seed"]

    def frames(self, count: int | None = None, *, threads: int | None = None) -> Iterator[Frame]:
        """The first `count` frames, or endless ones, in constant memory. Each call starts again."""
        if count is not None and count < 1:
            raise ValueError(f"count must be at least 1, not {count}")
        core = self._start(threads)
        return (_frame(**core.next(threads)) for _ in itertools.islice(itertools.count(), count))

    def clip(self, count: int, *, threads: int | None = None) -> Clip:
        """The first `count` frames as one array, with one table of truth."""
        images, truth, to_world = zip(*self.frames(count, threads=threads), strict=True)
        return Clip(np.stack(images), np.concatenate(truth), np.stack(to_world))

    def save(
        self, path: "StrPath", count: int, *, truth: "StrPath | None" = None, threads: int | None = None
    ) -> Path:
        """Stream `count` frames of 16 bits to a TIFF or .npy file, and the truth to a CSV, which is returned.

        By default the truth has the clip's name with .csv, unless that would replace some other table.
        """
        from dimtarget.fields._scene_files import write_clip  # the writers are slow to import

        frames, shape = self.frames(count, threads=threads), (count, *as_shape(self.shape))
        return write_clip(Path(path), Path(truth) if truth else None, frames, shape, TRUTH_DTYPE.names or ())

    def defects(self) -> NDArray[np.int8]:
        """1 at hot pixels, -1 at dead ones and 0 elsewhere."""
        return self._start(None).defects()

    def _start(self, threads: int | None) -> _core.Scene:
        shape = as_shape(self.shape)
        if len(shape) != 2:
            raise ValueError(f"shape must be (rows, cols), not {self.shape}")
        options = vars(self) | {"seed": as_seed(self.seed), "random_targets": 0}
        if np.ndim(np.array(self.targets, object)) == 0:
            options |= {"targets": [], "random_targets": self.targets}
        if self.background is not None:
            options["background"] = as_values(self.background, "background", 2)
        return _core.Scene(shape[0], shape[1], options, threads)


def _frame(image: NDArray[np.float32], truth: list[dict[str, float]], to_world: list[float]) -> Frame:
    table = np.array([tuple(row.values()) for row in truth], TRUTH_DTYPE)
    return Frame(image, table, np.reshape(to_world, (2, 3)))
