"""Truth: where the targets really are, from masks, CSV tables of boxes or YOLO text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimtarget._targets import BOX_COLUMNS, targets_from_boxes, targets_from_mask
from dimtarget.io._columns import add_columns
from dimtarget.io._csv import Record, read_records, read_text
from dimtarget.io._open import marked_pixels, open_source, read_frames
from dimtarget.io._paths import (
    IMAGE_SUFFIXES,
    FrameKey,
    StrPath,
    files_in,
    image_name,
    list_images,
    require_distinct_names,
    suffix_of,
)
from dimtarget.io._yolo import CLASS_LIST, Box, read_class_names, read_yolo

Truth = dict[FrameKey, NDArray[np.void]]


def read_truth(
    path: StrPath,
    *,
    images: Iterable[StrPath] = (),
    clip: StrPath | None = None,
    first_frame: int | None = None,
) -> Truth:
    """Read the targets of each frame, in a form that `evaluate` takes.

    Parameters
    ----------
    path
        A mask, a CSV table or a YOLO text file, or a folder of one of these kinds. A table has the
        columns `row,col,height,width`, and `image` or `frame` or both; without `image` it is named as its
        clip is. A `class` column and YOLO's classes come back as text in a column `class`, and so does a
        column `track`, which names each object throughout a clip.
    images
        The labelled images, or folders of them. YOLO text needs them for their sizes.
    clip
        The video, stack or folder of frames that all of this truth belongs to. Truth that is named as a
        file of that folder, or whose name ends in a frame number, is then keyed by the clip and the frame.
    first_frame
        The number that such names give to the clip's first frame, where they leave it in doubt.
    """
    kind, files = _truth_files(Path(path))
    if kind == "masks":
        truth = _read_masks(files)
    elif kind == "yolo":
        truth = _read_labels(files, images, clip)
    else:
        truth = _read_tables(files, clip)
    return truth if clip is None else _key_by_clip(truth, clip, first_frame)


def holds_masks(path: StrPath) -> bool:
    """Masks list every frame; boxes may leave out the frames without targets."""
    return _truth_files(Path(path))[0] == "masks"


def _truth_files(path: Path) -> tuple[str, list[Path]]:
    if not path.is_dir():
        if suffix_of(path) in IMAGE_SUFFIXES:
            return "masks", [path]
        # Spreadsheets also save tables as .txt; those have a header.
        is_yolo = suffix_of(path) == ".txt" and "height" not in read_text(path).casefold()
        return "yolo" if is_yolo else "tables", [path]
    if tables := files_in(path, {".csv"}):
        return "tables", tables
    labels = [file for file in files_in(path, {".txt"}) if file.name != CLASS_LIST]
    pictures = {image_name(file) for file in files_in(path, IMAGE_SUFFIXES)}
    if labels and (not pictures or any(file.stem in pictures for file in labels)):
        return "yolo", labels
    return "masks", list_images(path)


def _read_masks(files: Sequence[Path]) -> Truth:
    require_distinct_names(files)
    return {
        FrameKey(image_name(file), frame.index): targets_from_mask(marked_pixels(frame))
        for file in files
        for frame in read_frames(file, stack=True)
    }


def _read_tables(files: Sequence[Path], clip: StrPath | None) -> Truth:
    truth: Truth = {}
    for file in files:
        part = _read_table(file, _clip_name(clip) if clip is not None and len(files) == 1 else file.stem)
        if twice := truth.keys() & part.keys():
            raise ValueError(f"{file} and another table both hold truth for {min(twice).image!r}")
        truth |= part
    return truth


def _read_table(path: Path, clip_name: str) -> Truth:
    columns, records = read_records(path, BOX_COLUMNS, ["frame", *BOX_COLUMNS])
    if "image" not in columns and "frame" not in columns:
        raise ValueError(f"{path}: no column named image or frame tells where the boxes belong")
    require_distinct_names(record.text("image") for record in records)
    frames: dict[FrameKey, list[tuple[Box, Record]]] = defaultdict(list)
    for record in records:
        row, col, height, width = map(record.require, BOX_COLUMNS)
        if min(height, width) <= 0:
            raise ValueError(f"{record.where}: height and width must be positive")
        key = FrameKey(image_name(record.text("image")) or clip_name, record.whole_number("frame", 0))
        frames[key].append(((row, col, height, width), record))
    words = [name for name in ("class", "track") if name in columns]
    return {
        key: add_columns(
            targets_from_boxes([box for box, _ in boxes]),
            {name: np.array([record.text(name) for _, record in boxes], str) for name in words},
        )
        for key, boxes in frames.items()
    }


def _read_labels(files: Sequence[Path], images: Iterable[StrPath], clip: StrPath | None) -> Truth:
    pictures = list_images(*images)
    require_distinct_names(pictures)
    by_name = {image_name(picture): picture for picture in pictures}
    names = read_class_names(files[0].parent)
    clip_shape = None if clip is None else _shape(clip)
    truth = {
        FrameKey(file.stem): _targets(read_yolo(file, clip_shape or _shape(by_name[file.stem]), names))
        for file in files
        if clip_shape or file.stem in by_name
    }
    if not truth:
        raise ValueError(f"{files[0]}: YOLO text needs the size of its clip, or of an image of the same name")
    return truth


def _shape(path: StrPath) -> tuple[int, int]:
    with open_source(path, stack=True) as source:
        return source.shape


def _targets(boxes: Sequence[tuple[Box, str]]) -> NDArray[np.void]:
    classes = np.array([name for _, name in boxes], str)
    return add_columns(targets_from_boxes([box for box, _ in boxes]), {"class": classes})


def _clip_name(clip: StrPath) -> str:
    return image_name(Path(clip).absolute())


def _key_by_clip(truth: Truth, clip: StrPath, first_frame: int | None) -> Truth:
    name, labelled = _clip_name(clip), {key.image for key in truth}
    if name in labelled:  # truth for a whole set of clips
        return truth
    if not labelled or (len(labelled) == 1 and any(key.frame for key in truth)):
        return {FrameKey(name, key.frame): targets for key, targets in truth.items()}
    if any(key.frame for key in truth):
        raise ValueError(f"the truth names several clips, so it cannot all belong to {clip}")
    with open_source(clip, stack=True) as source:
        index = {image_name(file): number for number, file in enumerate(source.files[: source.count])}
        if not labelled <= index.keys():
            index = _number_frames(labelled, source.count, first_frame)
    return {FrameKey(name, index[key.image]): targets for key, targets in truth.items()}


def _number_frames(names: set[str], count: int, first_frame: int | None) -> dict[str, int]:
    """Labelling tools number frames from 0 or from 1, and leave out those without targets."""
    numbers = {name: int(match[1]) for name in names if (match := re.search(r"(\d+)\D*$", name))}
    if len(set(numbers.values())) < len(names):
        raise ValueError(f"the truth's names, such as {min(names)!r}, do not each end in a frame number")
    low, high = min(numbers.values()), max(numbers.values())
    if first_frame is None:
        if low > 0 and high - low + 1 < count:
            raise ValueError(
                f"the truth's frames could count from 0 or from 1, as in {min(names)!r}; give first_frame"
            )
        first_frame = low
    if low < first_frame or high - first_frame >= count:
        raise ValueError(
            f"the truth names frames {low} to {high}, but the clip has {count} from {first_frame}"
        )
    return {name: number - first_frame for name, number in numbers.items()}
