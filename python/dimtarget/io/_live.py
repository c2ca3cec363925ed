"""A file that other programs read while it is written."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dimtarget.io._atomic import NamedFile, check_writable
from dimtarget.io._paths import StrPath


@contextmanager
def live_write(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[Callable[[bytes], None]]:
    """Gives a function that writes to `path` at once, so that `tail -f` or a pipe's reader sees it.

    An earlier file stays as it is until the first call, even one with no bytes. Without any call, no new file
    is left. The errors are those of `atomic_write`.
    """
    path = Path(path)
    check_writable(path, inputs)
    is_new, has_begun = not path.exists(), False

    def write(content: bytes) -> None:
        nonlocal has_begun
        if not has_begun and path.is_file():
            stream.truncate(0)
        has_begun = True
        while content:  # unbuffered, so that closing has nothing left to fail on
            content = content[stream.write(content) :]

    with NamedFile(str(path), "a") as stream:
        try:
            yield write
        finally:
            if is_new and not has_begun:
                path.resolve().unlink(missing_ok=True)
