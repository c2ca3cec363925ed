"""A search of files or of a live stream: the one path under `dimtarget.detect` and the commands."""

import copy
import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias, Unpack, cast

from dimtarget import io
from dimtarget._options import FileOptions
from dimtarget.batch._cuts import search_inputs
from dimtarget.batch._executors import Pool
from dimtarget.batch._inputs import Input, files_of, survey
from dimtarget.batch._piece import Piece
from dimtarget.batch._reading import Origin
from dimtarget.batch._search import FrameResult, blaming, require_timed_clip
from dimtarget.batch._settings import files_named, refuse_options_of_paths, settle

Paths: TypeAlias = io.StrPath | Iterable[io.StrPath]


class Job:
    """Files and the options to search them with. It reads their headers at once, and their frames on demand.

    Parameters
    ----------
    paths
        Files and folders of anything that `dimtarget.io` reads.
    clip : bool, optional
        By default, a video or a stack is a clip, and a folder holds unrelated files. True takes each folder
        as one clip; False takes every frame as a still.
    spatial_dims : {2, 3}, optional
        3 takes a stack as a volume, and 2 a volume's planes as frames. By default each file decides.
    planes : int, optional
        Each so many frames are one volume.
    grey : bool, default False
        Search the mean of the bands.
    frame_rate : float, optional
        Frames a second. It gives each frame a time, in place of any that its file has. `alarms_per_hour`
        needs it for stacks, folders and raw frames.
    channel_axis, extension, variance
        As for `dimtarget.io.open_source`. A variance map weights the search.
    mask, template, spectrum
        Arrays as for `dimtarget.detect`, or their files. A mask's picture is not black where it hides.
    calibrate : path, optional
        In place of `threshold`: a file or folder of target-free frames to fit the false-alarm curve to.
    chunk, tile : int, optional
        Cut clips into pieces of so many frames, or pictures into tiles of so many pixels a side.
    **options
        Those of `dimtarget.detect`.

    Attributes
    ----------
    paths
        What is searched as one: each file, and each folder that is a clip.
    files
        Every file that is read, for `inputs=` of the writers.
    """

    def __init__(self, paths: Paths, **options: Unpack[FileOptions]) -> None:
        self._given = options
        self._search, self._cuts = settle(options)
        self._stream: Iterable[io.Frame] | None = None
        reading = self._search.reading
        self.paths = reading.inputs(*([paths] if isinstance(paths, str | os.PathLike) else paths))
        self._inputs = [survey(path, reading) for path in self.paths]
        if isinstance(reading.mask, Path):  # it is read later, so a journal must watch it as well
            mask = files_of(reading.mask)
            self._inputs = [replace(each, files=(*each.files, *mask)) for each in self._inputs]
        self.files = [*(file for each in self._inputs for file in each.files), *files_named(options)]
        self._check_alarms()

    @classmethod
    def live(cls, frames: Iterable[io.Frame], name: str = "stream", **options: Unpack[FileOptions]) -> Self:
        """A job for frames as they arrive, such as those of `dimtarget.io.read_raw`. It can be run once."""
        refuse_options_of_paths(options, "a stream")
        job = cls([], **options)
        if (reading := job._search.reading).volume:
            raise ValueError("volumes need files, not a stream")
        job._stream, job.paths = frames, [Path(name)]
        job._inputs = [Input(name, has_times=bool(reading.frame_rate), frame_rate=reading.frame_rate)]
        return job

    def _with(self, **options: Any) -> Self:
        """The same inputs, with these options of the detector as well."""
        job = copy.copy(self)
        job._given = self._given | cast(FileOptions, options)
        merged = sorted({**self._search.options, **options}.items())
        job._search = replace(self._search, options=dict(merged))
        job._check_alarms()
        return job

    def _check_alarms(self) -> None:
        """Refuse at once what would fail file by file."""
        if "alarms_per_hour" not in self._search.options:
            return
        if self._cuts.tile:
            raise ValueError("alarms need a clip, and tiles are for one large picture")
        for each in self._inputs:
            if each.is_clip is not None:
                with blaming(each.path):
                    require_timed_clip(each.is_clip, each.has_times)

    def results(
        self, *, executor: Pool | None = None, journal: io.StrPath | None = None
    ) -> Generator[tuple[Path, Iterator[FrameResult]], None, None]:
        """Yield each path with an iterator over its frames' results, which is valid until the next path.

        A file that fails ends its own iterator with a `ValueError`, and the others go on. `executor` and
        `journal` are as for `run`. On an executor, `threads` is 1 by default.
        """
        if self._stream is None:
            yield from search_inputs(self._inputs, self._search, self._cuts, executor, journal)
            return
        if executor is not None or journal is not None:
            raise ValueError("an executor or a journal needs files, not a stream")
        reading = self._search.reading
        frames = reading.prepared(Origin(is_clip=reading.clip is not False), self._stream)
        yield self.paths[0], Piece(self._search, self._inputs[0]).results(frames)
