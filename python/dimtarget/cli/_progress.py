"""The progress bar, which shows only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dimtarget.cli._messages import count


@contextmanager
def bar(description: str, total: int | None = None, *, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Gives a function that takes the keywords of rich's `Progress.update`."""
    if not (shown and sys.stderr.isatty()):
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=False
    ) as bars:
        yield partial(bars.update, bars.add_task(description, total=total))


@contextmanager
def progress(files: int | None = None, *, shown: bool = True) -> Iterator[Callable[[Path, object], None]]:
    """Gives the function to call after each frame, with its path."""
    paths: set[Path] = set()
    frames = 0

    def advance(path: Path, _: object) -> None:
        nonlocal frames
        frames += 1
        paths.add(path)
        update(completed=len(paths) - 1, description=f"Searched {count(frames, 'frame')}")

    with bar("Searching", None if files == 1 else files, shown=shown) as update:
        yield advance
