"""Writing RGB frames as H.264 video."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dimtarget.io._atomic import atomic_write
from dimtarget.io._paths import StrPath

if TYPE_CHECKING:
    from av.container import OutputContainer
    from PIL.Image import Image

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}


class VideoWriter:
    """Takes the frames of a video; made by `video_writer`."""

    def __init__(self, container: "OutputContainer", frame_rate: float) -> None:
        self._container = container
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._stream = container.add_stream("h264", rate, {"crf": "18", "preset": "veryfast"})
        self._stream.codec_context.pix_fmt = "yuv420p"
        self._shape: tuple[int, ...] | None = None

    def write(self, picture: "ArrayLike | Image") -> None:
        """Append a (row, col, 3) uint8 array or a Pillow RGB image, of the same size as the first."""
        import av

        rgb = np.asarray(picture)
        if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
            raise ValueError(
                f"a video frame must be uint8 of shape (row, col, 3), not {rgb.dtype} {rgb.shape}"
            )
        if self._shape not in (None, rgb.shape):
            raise ValueError(f"a video frame has shape {rgb.shape}, but the first had {self._shape}")
        even = np.pad(rgb, [(0, len(rgb) % 2), (0, rgb.shape[1] % 2), (0, 0)], "edge")  # as players require
        if self._shape is None:
            self._shape = rgb.shape
            self._stream.codec_context.height, self._stream.codec_context.width = even.shape[:2]
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(even, format="rgb24")))

    def _finish(self) -> None:
        if self._shape is None:
            raise ValueError("a video needs at least one frame")
        self._container.mux(self._stream.encode(None))


@contextmanager
def video_writer(
    path: StrPath, *, frame_rate: float = 25, inputs: Iterable[StrPath] = ()
) -> Iterator[VideoWriter]:
    """Write an .mp4, .mov or .mkv file, which appears when the block ends without an error.

    `frame_rate` is in frames a second. `path` may not be one of `inputs`.
    """
    import av  # slow to import, and stills do without it

    kind = _CONTAINERS.get(Path(path).suffix.lower())
    if kind is None:
        raise ValueError(f"{path}: a video's name must end in {', '.join(_CONTAINERS)}")
    if not 1e-3 <= frame_rate <= 1e6:
        raise ValueError(f"frame_rate must be from 0.001 to 1,000,000 frames a second, not {frame_rate}")
    with atomic_write(path, inputs=inputs) as file:
        try:  # by name, because PyAV prints the errors of a Python file rather than raising them
            with av.open(f"file:{file.name}", "w", format=kind) as container:
                writer = VideoWriter(container, frame_rate)
                yield writer
                writer._finish()
        except av.FFmpegError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
