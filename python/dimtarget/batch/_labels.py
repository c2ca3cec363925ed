"""Pairing truth with images and clips, and deciding which frames it speaks for."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dimtarget import io
from dimtarget._results import Table
from dimtarget.batch._reading import Reading

_log = logging.getLogger("dimtarget")


@dataclass(frozen=True)
class Labels:
    """The truth of one image or clip.

    Attributes
    ----------
    targets
        By frame, for the frames that the truth mentions.
    are_masks
        Masks list every labelled frame; boxes leave out those without targets.
    """

    name: str
    targets: dict[int, Table]
    are_masks: bool

    def covers(self, frame: int) -> bool:
        """Beyond a clip's first and last box, nothing tells an empty frame from one that nobody labelled."""
        if self.are_masks:
            return frame in self.targets
        return not self.targets or frame in self._span

    @cached_property
    def _span(self) -> range:
        return range(min(self.targets), max(self.targets) + 1)

    def require_among(self, frames: Iterable[int]) -> None:
        if unknown := self.targets.keys() - set(frames):
            raise ValueError(
                f"the truth names frame {min(unknown)} of {self.name!r}, which has no such frame"
            )


def name_of(path: io.StrPath) -> str:
    return io.image_name(Path(path).absolute())


def by_image(truth: io.Truth, *, are_masks: bool) -> dict[str, Labels]:
    labels: dict[str, Labels] = {}
    for (name, frame), targets in truth.items():
        labels.setdefault(name, Labels(name, {}, are_masks)).targets[frame] = targets
    return labels


def pair_truth(
    paths: Sequence[Path], truth: io.StrPath, reading: Reading, first_frame: int | None = None
) -> dict[Path, Labels]:
    """The labels of each path. Names that fail to pair up would otherwise pass for frames without targets."""
    io.require_distinct_names(paths)
    are_masks = io.holds_masks(truth)
    labels = by_image(_read(paths, truth, reading, first_frame), are_masks=are_masks)
    labels = labels_for({name_of(path) for path in paths}, labels, truth, are_masks=are_masks)
    return {path: labels[name_of(path)] for path in paths}


def labels_for(
    names: set[str], labels: dict[str, Labels], truth: io.StrPath, *, are_masks: bool = False
) -> dict[str, Labels]:
    """Those of these names, and no others."""
    if are_masks and (missing := names - labels.keys()):
        raise ValueError(f"{truth} has no mask named {min(missing)!r}")
    if labels and not names & labels.keys():
        raise ValueError(f"{truth} names none of the images: {min(labels)!r}, not {min(names)!r}")
    if unused := labels.keys() - names:
        _log.warning("left out the truth of %s not given, such as %r", counted(unused, "image"), min(unused))
    return {name: labels.get(name) or Labels(name, {}, are_masks) for name in sorted(names)}


def note_unlabelled(frames: Collection[io.FrameKey]) -> None:
    if frames:
        _log.warning(
            "left out %s without labels, such as frame %d of %r; if they hold no targets, "
            "give --unlabelled-empty (unlabelled_empty=True)",
            counted(frames, "frame"),
            *reversed(min(frames)),
        )


def counted(things: Collection[object], noun: str) -> str:
    return f"{len(things):,} {noun}{'' if len(things) == 1 else 's'}"


def _read(paths: Sequence[Path], truth: io.StrPath, reading: Reading, first_frame: int | None) -> io.Truth:
    """Truth may name a single clip's frames one by one, or not name the clip at all."""
    if len(paths) == 1:
        with reading.open(paths[0]) as source:
            if source.is_clip or reading.clip:
                return io.read_truth(truth, clip=paths[0], first_frame=first_frame)
    return io.read_truth(truth, images=paths)
