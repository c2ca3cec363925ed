"""Which files a list of paths means, and the names by which tables refer to them."""

import errno
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

StrPath = str | os.PathLike[str]

FITS_SUFFIXES = {stem + packing for stem in (".fits", ".fit", ".fts") for packing in ("", ".gz", ".fz")}
FRAME_SUFFIXES = frozenset({".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".npy", ".hdr", *FITS_SUFFIXES})
VIDEO_SUFFIXES = frozenset(
    {
        ".mp4",
        ".m4v",
        ".mov",
        ".mkv",
        ".webm",
        ".avi",
        ".mpg",
        ".mpeg",
        ".ts",
        ".mts",
        ".wmv",
        ".mjpg",
        ".mjpeg",
    }
)
IMAGE_SUFFIXES = FRAME_SUFFIXES | VIDEO_SUFFIXES


class FrameKey(NamedTuple):
    """One frame in a table: the name of its image and its index in that file."""

    image: str
    frame: int = 0


def list_images(*paths: StrPath) -> list[Path]:
    """Expand files and folders into image and video files, each listed once.

    A folder gives its files with one of `IMAGE_SUFFIXES` in natural order (2 before 10), without hidden
    files or subfolders. A missing path raises `FileNotFoundError`, a folder without images `ValueError`.
    """
    files: dict[str, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        listed = files_in(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not listed:
            raise ValueError(
                f"{path}: no PNG, TIFF or other image or video files (subfolders are not searched)"
            )
        for file in listed:
            files.setdefault(os.path.normpath(file.absolute()), file)
    return list(files.values())


def image_name(path: StrPath) -> str:
    """The name that pairs an image with its truth: the file name without folder or image suffix."""
    file = PureWindowsPath(path)  # splits at either slash, as tables move between systems
    suffix = suffix_of(file)
    return file.name[: -len(suffix)] if suffix in IMAGE_SUFFIXES else file.name


def suffix_of(path: PurePath) -> str:
    """The suffix in lower case; both of them for a packed file such as a.fits.gz."""
    return "".join(path.suffixes[-2 if path.suffix.lower() in (".gz", ".fz") else -1 :]).lower()


def require_distinct_names(paths: Iterable[StrPath]) -> None:
    """Refuse different files that one truth name would stand for."""
    seen: dict[str, StrPath] = {}
    for path in paths:
        name = image_name(path)
        if seen.setdefault(name, path) != path:
            raise ValueError(f"{seen[name]} and {path} share the name {name!r}; truth cannot tell them apart")


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The visible files of a folder that have one of `suffixes`, in natural order."""
    files = [
        file
        for file in folder.iterdir()
        if suffix_of(file) in suffixes and not file.name.startswith(".") and not file.is_dir()
    ]
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], file.name
