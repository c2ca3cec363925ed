"""The progress bar, which shows only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dimtarget.cli._messages import count


@contextmanager
def progress(files: int | None = None, *, shown: bool = True) -> Iterator[Callable[[Path, object], None]]:
    """Gives the function to call after each frame, with its path."""
    if not (shown and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    paths: set[Path] = set()
    frames = 0
    with Progress(console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Searching", total=None if files == 1 else files)

        def advance(path: Path, _: object) -> None:
            nonlocal frames
            frames += 1
            paths.add(path)
            bar.update(task, completed=len(paths) - 1, description=f"Searched {count(frames, 'frame')}")

        yield advance
