"""One video stream of a file: its packets, and the frames that they decode to."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from dimtarget.io._video_cuts import is_cut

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
    streams = {
        n: x for n, x in enumerate(container.streams.video) if not x.disposition & Disposition.attached_pic
    }
    return [n for n, stream in streams.items() if stream.frames != 1] or [*streams]  # AVIF marks no cover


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
        """The frames from a packet on, up to any damage; then `ValueError` if there was some.

        The earlier packets are read and dropped. After a seek, FFmpeg may guess other times for the rest.
        """
        with open_container(self.path) as container:
            stream, shown = container.streams.video[self.number], None
            try:
                for frame in self._decode(container, period, first_packet):
                    if frame.is_corrupt:  # patched up from its neighbours, which would pass for a change
                        raise EOFError
                    shown = frame.pts
                    yield frame
            except (EOFError, av.FFmpegError):
                time = 0 if shown is None else (shown - (stream.start_time or 0)) * (stream.time_base or 0)
                after = f" after {float(time):.2f} s" if time else ""
                raise ValueError(f"the video is cut short or damaged{after}") from None

    def _decode(self, container: InputContainer, period: float, first_packet: int) -> Iterator[av.VideoFrame]:
        stream, kind = container.streams.video[self.number], container.format.name.partition(",")[0]
        if stream.codec_context.name == "mjpeg":  # it does not mark the frames that it patches up
            stream.codec_context.options = {"err_detect": "explode"}
        tick, damaged = float(stream.time_base or 0), is_cut(self.path, kind)
        packets = (packet for packet in container.demux(stream) if packet.size)
        if damaged and kind == "mpegts":  # its packets have no length, so the last one seems whole
            packets = (packet for packet, _ in pairwise(packets))
        seen, reached, end, shown = 0, 0.0, 0, None
        try:
            for seen, packet in enumerate(packets, 1):
                reached, end = (packet.dts or 0) * tick + period, (packet.pos or 0) + packet.size
                if seen > first_packet:
                    if packet.is_corrupt:
                        raise EOFError
                    for frame in stream.decode(packet):
                        shown = frame.pts
                        yield frame
        except (EOFError, av.FFmpegError):
            damaged = True
        match kind:
            case "avi":
                damaged |= reached + period / 2 < stream.frames * tick
            case "mov":
                damaged |= seen < len(stream.index_entries)
            case "mxf":
                damaged |= seen < (stream.duration or 0) * tick / period - 0.5
            case "yuv4mpegpipe":
                damaged |= end < self.path.stat().st_size

        # If frames were lost before those that the decoder holds back, these would get the wrong index.
        for frame in stream.decode(None):
            follows = (
                frame.pts is not None and shown is not None and (frame.pts - shown) * tick < 1.5 * period
            )
            if damaged and (kind == "avi" or not follows):
                break
            shown = frame.pts
            yield frame
        if damaged:
            raise EOFError
