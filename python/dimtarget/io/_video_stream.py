"""One video stream of a file: its packets, and the frames that they decode to."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

# Left to itself, FFmpeg also plays text files, and follows playlists to other files and hosts.
_CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,h264,hevc,m4v,mjpeg,jpeg_pipe,"
    "flv,asf,nut,mxf,ogg,ivf,yuv4mpegpipe"
)


class Stamp(NamedTuple):
    """A packet's place among those of its stream, its times of showing and decoding, and its kind."""

    number: int
    pts: int | None
    dts: int | None
    is_key: bool
    is_shown: bool


def open_container(path: Path) -> InputContainer:
    try:
        return av.open(f"file:{path}", container_options={"format_whitelist": _CONTAINERS})
    except av.FFmpegError as error:
        raise ValueError(
            "not a PNG, TIFF, JPEG, .npy, FITS, ENVI or other known picture or video, "
            "or a video whose header is missing, damaged or declares an impossible size"
        ) from error


def moving_streams(container: InputContainer) -> list[int]:
    """The numbers of the video streams, without cover pictures."""
    streams = enumerate(container.streams.video)
    return [number for number, stream in streams if not stream.disposition & Disposition.attached_pic]


@dataclass(frozen=True)
class VideoStream:
    """Each pass opens the file anew."""

    path: Path
    number: int

    def stamps(self) -> Generator[Stamp, None, None]:
        """In file order, without decoding."""
        with open_container(self.path) as container, suppress(av.FFmpegError):  # decoding reports the damage
            packets = (packet for packet in container.demux(video=self.number) if packet.size)
            for number, packet in enumerate(packets):
                yield Stamp(number, packet.pts, packet.dts, packet.is_keyframe, not packet.is_discard)

    def key_frame(self, share: float) -> Iterator[av.VideoFrame]:
        """The key frame before this share of the length, if it can be found."""
        with open_container(self.path) as container, suppress(av.FFmpegError):
            container.seek((container.start_time or 0) + int(share * (container.duration or 0)))
            yield from islice(container.decode(video=self.number), 1)

    def decode(self, period: float, first_packet: int = 0) -> Generator[av.VideoFrame, None, None]:
        """The frames from a packet on; then `ValueError` if the file ends before its time.

        The earlier packets are read and dropped. After a seek, FFmpeg may guess other times for the rest.
        """
        with open_container(self.path) as container:
            stream = container.streams.video[self.number]
            tick = float(stream.time_base or 0)
            seen, reached, shown, damaged = 0, 0.0, None, False
            try:
                for packet in container.demux(stream):
                    if not packet.size:
                        continue
                    seen, reached = seen + 1, (packet.dts or 0) * tick + period
                    if seen > first_packet:
                        if damaged := packet.is_corrupt:
                            break
                        for frame in stream.decode(packet):
                            shown = None if frame.pts is None else frame.pts * tick
                            yield frame
            except av.FFmpegError:
                damaged = True
            match container.format.name.partition(",")[0]:  # the others declare no length
                case "avi":
                    damaged |= reached + period / 2 < stream.frames * tick
                case "mov":
                    damaged |= seen < len(stream.index_entries)
                case "matroska":
                    damaged |= self.path.stat().st_size < _matroska_length(self.path)

            # If frames were lost before those that the decoder holds back, these would get the wrong index.
            for frame in stream.decode(None):
                time = None if frame.pts is None else frame.pts * tick
                follows = time is not None and shown is not None and time - shown < 1.5 * period
                if damaged and (container.format.name == "avi" or not follows):
                    break
                shown = time
                yield frame
        if damaged:
            raise ValueError("the video is cut short or damaged" + (f" after {shown:.2f} s" if shown else ""))


def _matroska_length(path: Path) -> int:
    """The bytes that its segment declares, or 0 in a live recording. FFmpeg only logs a shortfall."""
    with path.open("rb") as file:
        before, mark, rest = file.read(256).partition(b"\x18\x53\x80\x67")
    width = 9 - rest[0].bit_length() if rest else 0  # the leading zeros say how long the number is
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(rest[:width]) & unknown
    return 0 if size == unknown else len(before + mark) + width + size
