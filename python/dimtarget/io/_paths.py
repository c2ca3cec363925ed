"""Which files a list of paths means, and the names by which tables refer to them."""

import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

StrPath = str | os.PathLike[str]

IMAGE_SUFFIXES = frozenset({".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"})


class FrameKey(NamedTuple):
    """One frame in a table: the name of its image and its page in that file."""

    image: str
    frame: int = 0


def list_images(*paths: StrPath) -> list[Path]:
    """Expand files and folders into image files, each listed once.

    A folder gives its PNG, TIFF, JPEG and BMP files in natural order (2 before 10), without hidden
    files or subfolders. A missing path raises `FileNotFoundError`, a folder without images `ValueError`.
    """
    files: dict[str, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        for file in _images_in(path) if path.is_dir() else [path]:
            files.setdefault(os.path.abspath(file), file)
    return list(files.values())


def image_name(path: StrPath) -> str:
    """The name that pairs an image with its truth: the file name without folder or image suffix."""
    file = PureWindowsPath(path)  # splits at either slash, as tables move between systems
    return file.stem if file.suffix.lower() in IMAGE_SUFFIXES else file.name


def require_distinct_names(paths: Iterable[StrPath]) -> None:
    """Refuse different files that one truth name would stand for."""
    seen: dict[str, StrPath] = {}
    for path in paths:
        name = image_name(path)
        if seen.setdefault(name, path) != path:
            raise ValueError(f"{seen[name]} and {path} share the name {name!r}; truth cannot tell them apart")


def _images_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in IMAGE_SUFFIXES and not file.name.startswith(".") and not file.is_dir()
    ]
    if not files:
        raise ValueError(f"{folder}: no PNG, TIFF, JPEG or BMP files (subfolders are not searched)")
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], file.name
