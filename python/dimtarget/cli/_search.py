"""Running the detector over many files."""

import argparse
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import dimtarget as dt
from dimtarget import io
from dimtarget.cli._messages import USER_ERRORS, report_error
from dimtarget.cli._options import MAX_PFA


class FrameResult(NamedTuple):
    path: Path
    still: io.Still  # its mask includes the user's
    found: NDArray[np.void]
    summary: "dt.Summary"


class Search:
    """The detector as a command line sets it up. A file that fails is reported and added to `failed`."""

    def __init__(
        self, files: Sequence[Path], args: argparse.Namespace, false_per_frame: float | None = None
    ) -> None:
        self.files = files
        self.failed: set[Path] = set()
        self._pfa: float = args.pfa
        self._false_per_frame = false_per_frame
        self._mask = io.read_mask(args.mask) if args.mask else None
        self._options = {name: getattr(args, name) for name in ("size", "polarity", "predictor", "threads")}
        clean = io.list_images(args.calibrate) if args.calibrate else []
        self._threshold = self._calibrate(clean) if clean else args.threshold
        self.inputs: list[Path] = [*files, *clean, *filter(None, [args.mask])]

    def results(self, *, show_progress: bool = True) -> Iterator[FrameResult]:
        from rich.console import Console  # not needed for --help
        from rich.progress import MofNCompleteColumn, Progress

        console = Console(stderr=True, soft_wrap=True)
        with Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (show_progress and console.is_terminal),
        ) as progress:
            task = progress.add_task("Searching", total=len(self.files))
            for index, path, page in _read_ahead(self.files):
                progress.update(task, completed=index)
                if isinstance(page, Exception):
                    self._fail(path, page)
                elif path not in self.failed:
                    try:
                        result = self._detect(path, page)
                    except USER_ERRORS as error:
                        self._fail(path, error, about=str(path))
                    else:
                        yield result

    def _fail(self, path: Path, error: Exception, about: str = "") -> None:
        report_error(error, about)
        self.failed.add(path)

    def _detect(self, path: Path, page: io.Still) -> FrameResult:
        still = self._masked(page)
        found, summary = dt.detect(
            still.pixels,
            pfa=self._pfa_for(still),
            mask=still.mask,
            channel_axis=still.channel_axis,
            threshold=self._threshold,
            return_summary=True,
            **self._options,
        )
        found["frame"] = still.frame
        return FrameResult(path, still, found, summary)

    def _masked(self, still: io.Still) -> io.Still:
        if self._mask is None:
            return still
        if self._mask.shape != still.pixels.shape[:2]:
            sizes = (f"{x.shape[1]} x {x.shape[0]}" for x in (self._mask, still.pixels))
            raise ValueError("the mask is {} pixels, but the image is {}".format(*sizes))
        mask = self._mask if still.mask is None else self._mask | still.mask
        return io.Still(still.pixels, mask, still.frame)

    def _pfa_for(self, still: io.Still) -> float:
        if self._false_per_frame is None:
            return self._pfa
        valid = np.count_nonzero(~_ignored(still))
        if not valid:
            return self._pfa  # any rate gives no rows, and the summary says why
        if self._false_per_frame > MAX_PFA * valid:
            raise ValueError(f"--false-per-frame can be at most {MAX_PFA * valid:g} for {valid} valid pixels")
        return min(self._false_per_frame / int(valid), MAX_PFA)

    def _calibrate(self, files: Sequence[Path]) -> Any:
        stills = [self._masked(still) for file in files for still in io.read_stills(file)]
        if len({still.channel_axis for still in stills}) > 1:
            raise ValueError("the frames to calibrate on must be all grey or all colour")
        frames = [_as_masked_array(still) for still in stills]
        return dt.calibrate(frames, channel_axis=stills[0].channel_axis, **self._options)


def _as_masked_array(still: io.Still) -> NDArray[Any]:
    if still.mask is None:
        return still.pixels
    mask = still.mask if still.channel_axis is None else still.mask[..., None]
    return np.ma.masked_array(still.pixels, np.broadcast_to(mask, still.pixels.shape))


def _ignored(still: io.Still) -> NDArray[np.bool_]:
    invalid = ~np.asarray(np.isfinite(np.atleast_3d(still.pixels)).all(axis=-1))
    return invalid if still.mask is None else invalid | still.mask


def _read_ahead(files: Sequence[Path]) -> Iterator[tuple[int, Path, io.Still | Exception]]:
    """Each page, or the error that ended its file. The next is decoded while the caller works on this one."""

    def read() -> Iterator[tuple[int, Path, io.Still | Exception]]:
        for index, path in enumerate(files):
            try:
                for still in io.read_stills(path):
                    yield index, path, still
            except (OSError, ValueError) as error:
                yield index, path, error

    pages = read()
    with ThreadPoolExecutor(1) as decoder:
        pending = decoder.submit(lambda: next(pages, None))
        while (page := pending.result()) is not None:
            pending = decoder.submit(lambda: next(pages, None))
            yield page
