"""Which files a list of paths means, and the names by which tables refer to them."""

import errno
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from natsort import natsorted, ns

from dimtarget.io._notes import note, some_of

StrPath = str | os.PathLike[str]

FITS_SUFFIXES = {stem + packing for stem in (".fits", ".fit", ".fts") for packing in ("", ".gz", ".fz")}
_PICTURES = (
    "png apng tif tiff btf lsm stk jpg jpeg jpe jfif mpo bmp gif webp avif pbm pgm ppm pnm jp2 j2k npy hdr"
)
_VIDEOS = (
    "mp4 m4v mov 3gp mkv webm avi mpg mpeg vob m2v ts mts m2ts wmv asf flv ogv mxf nut ivf y4m "
    "mjpg mjpeg h264 264 hevc h265 265"
)
FRAME_SUFFIXES = frozenset({f".{name}" for name in _PICTURES.split()} | FITS_SUFFIXES)
VIDEO_SUFFIXES = frozenset(f".{name}" for name in _VIDEOS.split())
IMAGE_SUFFIXES = FRAME_SUFFIXES | VIDEO_SUFFIXES

# How the pictures start that cameras and archives save under any name.
_PICTURE_START = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|SIMPLE  =|\x93NUMPY|RIFF....WEBP", re.DOTALL
)


class FrameKey(NamedTuple):
    """One frame in a table: the name of its image and its index in that file."""

    image: str
    frame: int = 0


def list_images(*paths: StrPath) -> list[Path]:
    """Expand files and folders into image and video files, each listed once.

    A folder gives its images in numeric order (2 before 10), without hidden files or subfolders, and logs
    the files that it leaves out. A missing path raises `FileNotFoundError`, a folder without images
    `ValueError`.
    """
    files: dict[str, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        listed = images_in(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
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


def envi_header(data: Path) -> Path | None:
    """ENVI data can start with any bytes; only the header beside it tells what it is."""
    names = (stem + suffix for stem in (data.name, data.stem) for suffix in (".hdr", ".HDR"))
    return (
        None
        if suffix_of(data) in IMAGE_SUFFIXES
        else next(filter(Path.is_file, map(data.with_name, names)), None)
    )


def require_distinct_names(paths: Iterable[StrPath]) -> None:
    """Refuse different files that one truth name would stand for."""
    seen: dict[str, StrPath] = {}
    for path in paths:
        name = image_name(path)
        if seen.setdefault(name, path) != path:
            raise ValueError(f"{seen[name]} and {path} share the name {name!r}; truth cannot tell them apart")


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The visible files of a folder that have one of `suffixes`, in numeric order."""
    return _in_numeric_order([file for file in _visible_files(folder) if suffix_of(file) in suffixes])


def images_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files that have one of `suffixes` or start as pictures do. The user is told of the others."""
    files = _visible_files(folder)
    images = {file for file in files if suffix_of(file) in suffixes}
    names, stems = {file.name for file in images}, {file.stem for file in images}
    # a.tif.ovr and a.tif.aux.xml belong to a.tif; so do a.txt, its labels, and a.img, the data of a.hdr.
    others = [file for file in files if file not in images and not {file.stem, Path(file.stem).stem} & names]
    images.update(file for file in others if suffix_of(file) not in IMAGE_SUFFIXES and _is_picture(file))
    left_out = [file.name for file in others if file not in images and not {file.name, file.stem} & stems]
    if images and left_out:
        note(folder, f"left out {some_of(natsorted(left_out))}")
    return _in_numeric_order(images)


def _visible_files(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if not file.name.startswith(".") and not file.is_dir()]


def _is_picture(file: Path) -> bool:
    if not (file.is_file() and os.access(file, os.R_OK)):  # opening a pipe would wait for its writer
        return False
    with file.open("rb") as stream:
        return bool(_PICTURE_START.match(stream.read(12)))


def _in_numeric_order(files: Iterable[Path]) -> list[Path]:
    """A point or a hyphen may be part of a number (t0.25, z-1) or stand between two (v1.10, frame-1)."""
    names = {file: image_name(file).casefold() for file in sorted(files)}
    ordered = natsorted(names, key=names.__getitem__)

    def patterns(number: str) -> int:
        return len({re.sub(number, "0", name) for name in names.values()})

    # Decimals are printed without final zeros, or all to one length, and then either reading serves.
    text = "/".join(names.values())
    is_hyphen_optional = patterns(r"[-+]?\d+(\.\d+)?") < patterns(r"\d+(\.\d+)?")
    has_signs = is_hyphen_optional or re.search(r"(^|[/_=])-\d", text)
    has_counters = re.search(r"(?<!\d)\.\d|\.\d+0(?!\d)", text) and not has_signs
    has_decimals = re.search(r"\d\.\d", text) and not has_counters
    kind = ns.FLOAT | ns.NOEXP if has_decimals else ns.INT
    if re.search(r"(?<![\da-f.])\d(\.\d+)?e[-+]\d+(?![\da-f])", text):  # 5e-04, and no part of a UUID
        kind = ns.FLOAT
    kind |= ns.SIGNED if has_signs else ns.UNSIGNED
    return natsorted(ordered, key=names.__getitem__, alg=kind)  # stable, so long numbers keep their order
