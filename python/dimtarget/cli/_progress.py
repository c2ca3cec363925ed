"""The progress bar, which shows only on a terminal."""

import sys
from contextlib import ExitStack
from typing import Any, Self

from dimtarget.cli._messages import count


class Progress(ExitStack):
    def __init__(self, files: int, *, shown: bool) -> None:
        super().__init__()
        self._total, self._shown = files, shown and sys.stderr.isatty()
        self._frames = 0
        self._bar: Any = None

    def __enter__(self) -> Self:
        if self._shown:
            from rich import console, progress

            terminal = console.Console(stderr=True, soft_wrap=True)
            self._bar = progress.Progress(console=terminal, transient=True, redirect_stdout=False)
            self.enter_context(self._bar)
            self._task = self._bar.add_task("Searching", total=self._total if self._total > 1 else None)
        return self

    def frame_done(self) -> None:
        self._frames += 1
        if self._bar:
            self._bar.update(self._task, description=f"Searched {count(self._frames, 'frame')}")

    def file_done(self) -> None:
        if self._bar:
            self._bar.advance(self._task)
