"""Reading video, through PyAV."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cached_property
from itertools import islice

import av
from av.container import InputContainer

from dimtarget.io._frame import Frame, Window, check_size, crop
from dimtarget.io._source import Source, reading
from dimtarget.io._video_pixels import colour_pixels, grey_pixels, has_colour

# Left to itself, FFmpeg also plays text files, and follows playlists to other files and hosts.
_CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,h264,hevc,m4v,mjpeg,jpeg_pipe,"
    "flv,asf,nut,mxf,ogg,ivf,yuv4mpegpipe,gif"
)
_MAX_REORDERING = 32  # frames between a packet's place in the file and its place in time


class VideoSource(Source):
    @cached_property
    def count(self) -> int:
        with reading(self.path):
            return self._declared_frames or sum(1 for _ in self._timestamps())

    @property
    def is_clip(self) -> bool:
        return True

    def _container(self) -> InputContainer:
        try:
            return av.open(f"file:{self.path}", container_options={"format_whitelist": _CONTAINERS})
        except av.FFmpegError as error:
            raise ValueError(
                "not a PNG, TIFF, JPEG, BMP, .npy, FITS, ENVI or video file, "
                "or a video whose header is missing, damaged or declares an impossible size"
            ) from error

    def _open(self) -> None:
        with self._container() as container:
            if not container.streams.video:
                raise ValueError("the file holds no video")
            stream = container.streams.video[0]
            check_size(stream.codec_context.height, stream.codec_context.width)
            self._declared_frames = stream.frames
            self._time_base = float(stream.time_base or 0)
            self.frame_rate = float(stream.guessed_rate or stream.average_rate or 25)
            first = next(_decode(container), None)
            if first is None:
                raise ValueError("no frame can be decoded")
            self.shape = first.height, first.width
            self._origin = first.pts
            # AVI stamps packets in the order of decoding, so with B-frames the stamps are not the frames'.
            self._timed = first.pts is not None and not (
                container.format.name == "avi" and stream.codec_context.has_b_frames
            )
            self._colour = has_colour(first) or _has_colour_later(container)

    def _frames(self, start: int, stop: int | None, window: Window | None) -> Iterator[Frame]:
        to_pixels = colour_pixels if self._colour else grey_pixels
        with closing(self._decode_from(start)) as decoded:
            for index, frame in enumerate(islice(decoded, None if stop is None else stop - start), start):
                yield crop(Frame(to_pixels(frame), index=index, time=self._time(frame, index)), window)

    def _time(self, frame: av.VideoFrame, index: int) -> float:
        if self._timed and frame.pts is not None and self._origin is not None:
            return (frame.pts - self._origin) * self._time_base
        return index / (self.frame_rate or 1)

    def _timestamps(self) -> Generator[tuple[int | None, bool], None, None]:
        """The time of each shown frame and whether it is a key frame, in file order, without decoding."""
        with self._container() as container, suppress(av.FFmpegError):  # decoding reports the damage
            for packet in container.demux(video=0):
                if packet.size and not (self._timed and (packet.pts or 0) < (self._origin or 0)):
                    yield packet.pts, packet.is_keyframe

    def _decode_from(self, start: int) -> Generator[av.VideoFrame, None, None]:
        if start and self._timed:
            with closing(self._timestamps()) as timestamps:
                packets = list(islice(timestamps, start + _MAX_REORDERING))
            times = sorted({time for time, _ in packets if time is not None})
            if len(times) == len(packets):
                target = times[min(start, len(times) - 1)]
                keys = [time for time, is_key in packets if is_key and time is not None and time <= target]
                for key in reversed(keys[-2:]):  # containers without an index can land past the first
                    if (yield from self._decode_after_seek(key, target + (start >= len(times)), target)):
                        return
        with self._container() as container:
            yield from islice(_decode(container), start, None)

    def _decode_after_seek(self, key: int, first: int, latest: int) -> Generator[av.VideoFrame, None, bool]:
        """Yield the frames from time `first`; or none, and return False, if the seek lands after `latest`."""
        with self._container() as container:
            try:
                container.seek(key, stream=container.streams.video[0])
                decoded = _decode(container)
                frame = next(decoded, None)
            except (av.FFmpegError, ValueError):
                return False
            if frame is None or frame.pts is None or frame.pts > latest:
                return False
            while frame is not None:
                if frame.pts is None or frame.pts >= first:
                    yield frame
                frame = next(decoded, None)
        return True


def _has_colour_later(container: InputContainer) -> bool:
    """A clip in colour may start with black, so look at the key frames before its middle and its end."""
    for share in (0.5, 1):
        with suppress(av.FFmpegError, ValueError):  # damage is reported when its turn comes
            container.seek((container.start_time or 0) + int(share * (container.duration or 0)))
            if any(map(has_colour, islice(_decode(container), 1))):
                return True
    return False


def _decode(container: InputContainer) -> Iterator[av.VideoFrame]:
    """The frames from the container's position on; then `ValueError` if the file ends before its time."""
    stream = container.streams.video[0]
    period = 1 / float(stream.guessed_rate or 25)
    reached, shown, damaged = 0.0, None, False
    try:
        for packet in container.demux():
            if packet.size and packet.pts is not None:
                tick = float(packet.time_base or 0)
                reached = max(reached, packet.pts * tick + max((packet.duration or 0) * tick, period))
            if packet.size and packet.stream_index == stream.index:
                if damaged := packet.is_corrupt:
                    break
                for frame in stream.decode(packet):
                    shown = frame.time
                    yield frame
    except av.FFmpegError:
        damaged = True
    damaged = damaged or reached + period / 2 < _declared_seconds(container)

    for frame in stream.decode(None):
        if damaged and shown is not None and frame.time is not None and frame.time - shown > 1.5 * period:
            break  # the frames between were lost, so this one would get the wrong index
        shown = frame.time
        yield frame
    if damaged:
        raise ValueError("the video is cut short or damaged" + (f" after {shown:.2f} s" if shown else ""))


def _declared_seconds(container: InputContainer) -> float:
    """The length that the header promises; 0 where FFmpeg only estimates it from the file."""
    stream, name = container.streams.video[0], container.format.name
    if name == "avi":
        return stream.frames * float(stream.time_base or 0)
    if name.startswith(("mov", "matroska")):
        padding = 0.3 if container.streams.audio else 0  # sound codecs add samples at either end
        return (container.duration or 0) / av.time_base - padding
    return 0
