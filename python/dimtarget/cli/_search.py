"""The search that a command line asks for."""

import argparse
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dimtarget as dt
from dimtarget import io
from dimtarget.batch._files import Cuts, make_search, search_files
from dimtarget.batch._reading import Origin, Reading, as_grey
from dimtarget.batch._search import FrameResult, Search, SearchError, blaming
from dimtarget.cli import _stages
from dimtarget.cli._messages import report_error
from dimtarget.cli._progress import Progress
from dimtarget.cli._workers import open_executor
from dimtarget.io._paths import suffix_of

STDIN = Path("-")
Files = Generator[tuple[Path, Iterator[FrameResult]], None, None]

_PLAIN_OPTIONS = ("pfa", "size", "polarity", "adapt_weights", "moving_only", "verifier", "threads")
_FILE_OPTIONS = (
    "mask",
    "template",
    "spectrum",
    "predictor",
    "threshold",
    "variance",
    "verifier",
    "classifier",
)


class Job:
    """Searches `paths`. A file that fails is reported and added to `failed`, and the others go on."""

    def __init__(
        self, paths: Sequence[Path], args: argparse.Namespace, false_per_frame: float | None = None
    ) -> None:
        self._args = args
        self._cuts = Cuts(args.chunk, args.tile)
        reading = reading_of(args)
        self.paths = [STDIN] if list(paths) == [STDIN] else reading.inputs(*paths)
        self.failed: set[Path] = set()
        clean = io.list_images(args.calibrate) if args.calibrate else []
        self.inputs = files_read([] if self.is_live else self.paths, args) + clean
        self.search = make_search(_detector_options(args), reading, false_per_frame)
        if clean:
            options = {**self.search.options, "threshold": _calibrate(self.search, clean)}
            self.search = replace(self.search, options=options)

    @property
    def is_live(self) -> bool:
        return self.paths == [STDIN]

    def files(self, *, journal: Path | None = None, show_progress: bool = True) -> Files:
        """Each path, and the results of its frames up to any fault."""
        with (
            Progress(len(self.paths), shown=show_progress) as progress,
            open_executor(self._args) as executor,
        ):
            files = (
                self._live()
                if self.is_live
                else search_files(self.paths, self.search, self._cuts, executor, journal)
            )
            with closing(files):
                for path, results in files:
                    yield path, self._until_fault(path, results, progress)
                    progress.file_done()

    def _until_fault(
        self, path: Path, results: Iterator[FrameResult], progress: Progress
    ) -> Iterator[FrameResult]:
        try:
            for result in results:
                progress.frame_done()
                yield result
        except SearchError as error:
            report_error(error)
            self.failed.add(path)

    def _live(self) -> Files:
        args, name = self._args, Path("stdin")
        mask = self.search.reading.mask_for(tuple(args.shape))
        frames = io.read_raw(sys.stdin.buffer, shape=(*args.shape, args.bands), dtype=args.dtype)
        frames = map(as_grey, frames) if args.grey else frames
        origin = Origin(is_clip=args.clip is not False)

        def results() -> Iterator[FrameResult]:
            with blaming(name):
                yield from self.search.results(
                    (origin, x if mask is None else x.masked(mask)) for x in frames
                )

        yield name, results()


def files_read(paths: Sequence[Path], args: argparse.Namespace) -> list[Path]:
    """The files that no output may replace."""
    files = io.list_images(*paths)
    for header in [file for file in files if suffix_of(file) == ".hdr"]:
        with suppress(OSError, ValueError, ImportError), io.open_source(header) as cube:
            files += cube.files
    return files + [Path(x) for name in _FILE_OPTIONS if isinstance(x := vars(args).get(name), str | Path)]


def reading_of(args: argparse.Namespace) -> Reading:
    source = io.SourceOptions(
        channel_axis=args.channel_axis, extension=args.extension, variance=args.variance
    )
    mask = io.read_mask(args.mask) if args.mask and not args.tile else args.mask  # a tile reads only its part
    planes = vars(args).get("planes")
    return Reading(
        source, mask, args.clip, vars(args).get("volume", False) or bool(planes), planes, args.grey
    )


def _detector_options(args: argparse.Namespace) -> dict[str, Any]:
    return {
        **{name: getattr(args, name) for name in _PLAIN_OPTIONS},
        **{name: _stages.stage(name, getattr(args, name)) for name in ("predictor", "threshold")},
        "template": args.template and _stages.template(args.template),
        "spectrum": args.spectrum and _stages.spectrum(args.spectrum),
    }


def _calibrate(search: Search, files: Sequence[Path]) -> dt.Calibration:
    reading = replace(search.reading, clip=False)
    frames = (frame for file in files for _, frame in reading.frames(file))
    first = next(frames)
    layout = search.layout_of(first)

    def masked(frame: io.Frame) -> NDArray[Any]:
        if search.layout_of(frame) != layout:
            raise ValueError("the frames to calibrate on must be all grey or all colour")
        pixels = search.pixels_of(frame)
        if frame.mask is None:
            return pixels
        return np.ma.masked_array(pixels, np.broadcast_to(frame.mask.T, pixels.T.shape).T)

    options = {**search.options, **layout, "threads": search.threads.value}
    return dt.calibrate(map(masked, chain([first], frames)), **options)
