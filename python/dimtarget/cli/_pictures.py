"""A folder of marked pictures, one for each frame."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dimtarget import io, plot
from dimtarget.cli._search import FrameResult


class PictureFolder:
    def __init__(self, folder: Path, inputs: Sequence[Path]) -> None:
        if folder.is_file():
            raise ValueError(f"{folder} is a file; --pictures takes a folder")
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        # Only these can be written over, and comparing each picture with every input would be slow.
        self._inputs = [path for path in inputs if "-marked" in path.resolve().name.casefold()]
        self._uses: Counter[str] = Counter()

    def save(self, result: FrameResult) -> None:
        still = result.still
        name = result.path.stem + (f"-frame{still.frame}" if still.frame else "") + "-marked"
        self._uses[name.casefold()] += 1  # a.png and a.tif, or two folders, can share a stem
        if (uses := self._uses[name.casefold()]) > 1:
            name += f"-{uses}"
        picture = plot.mark(still.pixels, result.found, mask=still.mask)
        with io.atomic_write(self._folder / f"{name}.png", inputs=self._inputs) as stream:
            picture.save(stream, "PNG", compress_level=1)
