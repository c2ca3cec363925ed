"""The task of searching one input, or a part of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from dimtarget import io
from dimtarget._arrays import usable_bands
from dimtarget.batch._inputs import Input
from dimtarget.batch._reading import Origin
from dimtarget.batch._search import FrameResult, Search, SearchError, blaming


@dataclass(frozen=True)
class Piece:
    """An input's frames from `start` up to `stop`, or the `window` around a mosaic's `tile`."""

    search: Search
    input: Input
    start: int = 0
    stop: int | None = None
    window: io.Window | None = None
    tile: io.Window | None = None

    def __call__(self) -> list[FrameResult]:
        results: list[FrameResult] = []
        try:
            results.extend(result._replace(frame=None) for result in self.results(self.frames()))
        except SearchError as error:
            error.results = results
            raise
        return results

    def frames(self) -> Iterator[tuple[Origin, io.Frame]]:
        return self.search.reading.frames(self.input.path, self.start, self.stop, self.window)

    def results(self, frames: Iterable[tuple[Origin, io.Frame]]) -> Iterator[FrameResult]:
        with blaming(self.input.path):
            for result in self.search.results(frames, self.window):
                yield self._of_tile(result) if self.tile else result

    def _of_tile(self, result: FrameResult) -> FrameResult:
        """Count the pixels of the overlap only for the tile that owns them."""
        assert self.window and self.tile and result.frame
        inner = (
            slice(t.start - w.start, t.stop - w.start) for t, w in zip(self.tile, self.window, strict=True)
        )
        searched = np.isfinite(usable_bands(np.atleast_3d(result.frame.pixels))).all(axis=-1)
        if result.frame.mask is not None:
            searched &= ~result.frame.mask
        summary, valid = result.summary, int(np.sum(searched[tuple(inner)]))
        expected = summary.expected_false * valid / (summary.valid_pixels or 1)
        return result._replace(
            summary=replace(summary, valid_pixels=valid, expected_false=expected), frame=None
        )
