"""Writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dimtarget.io._paths import StrPath


@contextmanager
def atomic_write(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` when the block ends without an error.

    Raises `ValueError` if `path` is one of `inputs` under any name, or if its folder is missing.
    """
    path = Path(path)
    if path.exists():
        if any(Path(source).exists() and path.samefile(source) for source in inputs):
            raise ValueError(f"{path} is an input and is not overwritten; choose another output name")
        if not path.is_file():  # a pipe or a device must be written to, never replaced
            with path.open("wb") as stream:
                yield stream
            return

    target = path.resolve()  # a link keeps pointing at the new content
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: the folder {path.parent} does not exist")
    draft = target.with_name(f".dimtarget-{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
