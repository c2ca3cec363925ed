"""Writing a file whole or not at all."""

import io
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from dimtarget.io._paths import StrPath

_drafts: dict[Path, StrPath | None] = {}  # the files being written, and where an interruption leaves each


class NamedFile(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError as error:  # a full disk does not say which file it refused
            error.filename = self.name
            raise


@contextmanager
def atomic_write(
    path: StrPath, *, inputs: Iterable[StrPath] = (), partial: StrPath | None = None
) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` when the block ends without an error.

    After Ctrl-C, what has been written is kept under the name `partial`, if one is given.
    Raises `ValueError` if `path` is one of `inputs` under any name, or if its folder is missing.
    """
    path = Path(path)
    check_writable(path, inputs)
    if path.exists() and not path.is_file():  # a pipe or a device must be written to, never replaced
        with path.open("wb") as stream:
            yield stream
        return

    target = path.resolve()  # a link keeps pointing at the new content
    draft = target.with_name(f".dimtarget-{uuid.uuid4().hex}.part")
    _drafts[draft] = partial
    try:
        with io.BufferedWriter(NamedFile(str(draft), "x")) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except KeyboardInterrupt:
        _abandon(draft, partial)
        raise
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
        del _drafts[draft]


def check_writable(path: Path, inputs: Iterable[StrPath]) -> None:
    if not path.exists():
        if not path.resolve().parent.is_dir():
            raise ValueError(f"cannot write {path}: the folder {path.parent} does not exist")
    elif any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is an input and is not overwritten; choose another output name")


def abandon_drafts() -> None:
    """Tidy up as Ctrl-C would, for a process that is about to end without leaving its blocks."""
    for draft, partial in list(_drafts.items()):
        _abandon(draft, partial)


def _abandon(draft: Path, partial: StrPath | None) -> None:
    with suppress(OSError):
        if partial is not None and draft.stat().st_size:
            draft.replace(partial)
        else:
            draft.unlink()
