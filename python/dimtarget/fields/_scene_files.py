"""Writing a simulated clip and its truth."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from dimtarget import io


def write_clip(
    path: Path,
    truth_path: Path | None,
    frames: Iterable[tuple[NDArray[Any], NDArray[np.void], object]],
    shape: tuple[int, ...],
    columns: Sequence[str],
) -> Path:
    """Returns the truth's path."""
    write = {".tif": _write_tiff, ".tiff": _write_tiff, ".npy": _write_npy}.get(path.suffix.lower())
    if write is None:
        raise ValueError(f"{path}: the clip's name must end in .tif, .tiff or .npy")
    header, name = ["image", *columns], io.protect_text(path.name)
    if truth_path is None:
        truth_path = path.with_suffix(".csv")
        if truth_path.exists() and not (path.exists() and _is_truth_of(truth_path, header, name)):
            raise ValueError(f"{truth_path} exists and is not the truth of {path}; name a file for the truth")
    if truth_path.resolve() == path.resolve():
        raise ValueError(f"{truth_path} cannot hold both the clip and its truth")

    with io.atomic_write(truth_path) as truth_stream, io.atomic_write(path) as stream:
        text = codecs.getwriter("utf-8")(truth_stream, "backslashreplace")
        # The writer quotes a carriage return only if its own lines end in one.
        table = csv.writer(text, lineterminator="\r\n" if "\r" in name else "\n")
        table.writerow(header)

        def images() -> Iterator[NDArray[np.uint16]]:
            for image, truth, _ in frames:
                table.writerows([name, *(round(x, 4) for x in row)] for row in truth.tolist())
                yield image.round().clip(0, 65535).astype(np.uint16)

        write(stream, images(), shape)
    return truth_path


def _is_truth_of(path: Path, header: list[str], name: str) -> bool:
    """Whether an earlier call wrote it for the clip that is now replaced."""
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        rows = csv.reader(file)
        try:
            return next(rows, None) == header and all(row[:1] == [name] for row in rows)
        except csv.Error:
            return False


def _write_tiff(stream: BinaryIO, images: Iterator[NDArray[Any]], shape: tuple[int, ...]) -> None:
    import tifffile

    # A plain TIFF ends at 4 GiB, and each page needs some room for its tags.
    with tifffile.TiffWriter(stream, bigtiff=shape[0] * (2 * shape[1] * shape[2] + 512) > 4e9) as tiff:
        for image in images:
            tiff.write(image, photometric="minisblack", metadata=None)


def _write_npy(stream: BinaryIO, images: Iterator[NDArray[Any]], shape: tuple[int, ...]) -> None:
    header = {"descr": np.dtype(np.uint16).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    for image in images:
        stream.write(image.tobytes())
