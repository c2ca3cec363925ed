"""The file beside a table that says how the table was made."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from dimtarget._core import __version__
from dimtarget.io._paths import StrPath

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Metadata:
    """How a table was made.

    Attributes
    ----------
    format
        "csv", "jsonl" or "mot".
    columns
        The NumPy type of each column; "U" for text.
    images
        Every image that was written, including those without rows.
    options
        The options of the run.
    dimtarget, format_version
        The versions of the package that wrote the table, and of its layout.
    """

    format: str
    columns: dict[str, str]
    images: list[str]
    options: dict[str, Any]
    dimtarget: str = __version__
    format_version: int = FORMAT_VERSION


def metadata_path(table: StrPath) -> Path:
    """Where the metadata of this table is kept."""
    return Path(f"{os.fspath(table)}.meta.json")


def check_replaceable(table: StrPath) -> None:
    """The user named only the table, so the file beside it is replaced only if it is ours."""
    path = metadata_path(table)
    if path.exists() and not (path.is_file() and b'"dimtarget":' in path.read_bytes()):
        raise ValueError(f"{path} is not dimtarget's and is not overwritten; move it, or rename the output")


def write_metadata(stream: BinaryIO, metadata: Metadata) -> None:
    stream.write(json.dumps(vars(metadata), indent=2, default=_plain).encode() + b"\n")


def read_metadata(table: StrPath) -> Metadata | None:
    """The options and versions kept beside the table at this path; None if it has none."""
    path = metadata_path(table)
    if not path.exists():
        return None
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields["format_version"]) == FORMAT_VERSION:
            return Metadata(**fields)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ValueError(f"{path} is damaged ({error}); delete it to read the table without it") from None
    raise ValueError(f"{path} has format version {version}, but this dimtarget reads {FORMAT_VERSION}")


def _plain(option: object) -> object:
    return option.tolist() if isinstance(option, np.ndarray | np.generic) else str(option)
