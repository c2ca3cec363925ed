"""Reading video, through PyAV."""

import math
import struct
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, pairwise

import av
import numpy as np
from numpy.typing import NDArray

from dimtarget.io._frame import Frame, Window, check_size, crop
from dimtarget.io._notes import note
from dimtarget.io._orientation import Orientation
from dimtarget.io._paths import suffix_of
from dimtarget.io._source import SHORT_CLIP, Source, late_colour, reading
from dimtarget.io._video_pixels import colour_pixels, grey_pixels, has_colour, transparent_pixels
from dimtarget.io._video_stream import Stamp, VideoStream, moving_streams, open_container

_MAX_REORDERING = 32  # frames between a packet's place in the file and its place in time
_RATE_SAMPLE = 256  # frames that show whether the rate is steady
_CHROMA_NOISE = 4  # 8-bit counts; lossy coding leaves so much colour in grey


class VideoSource(Source):
    @cached_property
    def count(self) -> int:  # type: ignore[override]
        with reading(self.path):
            return self._indexed_frames or sum(1 for _ in self._shown_stamps())

    @cached_property
    def is_clip(self) -> bool:
        return suffix_of(self.path) != ".avif" or self.count > 1

    @property
    def has_times(self) -> bool:
        return self.is_clip

    @cached_property
    def frame_rate(self) -> float:  # type: ignore[override]
        if self._is_steady:
            return 1 / self._period
        with reading(self.path):
            return float(1 / self._steps(self._shown_stamps()).mean())

    def _open(self) -> None:
        with open_container(self.path) as container:
            self._stream = VideoStream(self.path, self._choose_stream(moving_streams(container)))
            stream = container.streams.video[self._stream.number]
            check_size(stream.codec_context.height, stream.codec_context.width)
            self._tick = float(stream.time_base or 0)
            # A program stream stamps only some frames, from which FFmpeg guesses too low a rate.
            guess = None if container.format.name == "mpeg" else stream.guessed_rate
            self._period = 1 / float(guess or stream.average_rate or stream.guessed_rate or 25)
            # AVI stamps packets in the order of decoding, so with B-frames the stamps are not the frames'.
            self._is_reordered = container.format.name == "avi" and stream.codec_context.has_b_frames
            # Other headers count dropped frames, trimmed ones, or only those of the first fragment.
            is_whole = abs(stream.frames - (stream.duration or 0) * self._tick / self._period) < 0.5
            is_indexed = (
                container.format.name.startswith("mov") and len(stream.index_entries) == stream.frames
            )
            self._indexed_frames = stream.frames if is_whole and is_indexed else 0
        with closing(self._stream.decode(self._period)) as decoded:
            first = next(decoded, None)
        if first is None:
            raise ValueError("no frame can be decoded")
        self._origin = self._stamp_of(first)
        self._starts_in_colour, self._layout = has_colour(first), first.format.name
        self._looked_at: list[av.VideoFrame] = []  # for colour; kept, to decode a short clip only once
        self._orientation = self._read_orientation(first)
        self.shape = self._orientation.shape(first.height, first.width)
        self._measure_period()

    def _choose_stream(self, numbers: list[int]) -> int:
        extension = self._options.get("extension")
        if not numbers:
            raise ValueError("the file holds no video")
        if extension is None and len(numbers) > 1:
            note(self.path, f"reading the first of the video streams {numbers}; see extension (--extension)")
        if extension not in (None, *numbers):
            raise ValueError(f"no video stream {extension!r}; the streams are {numbers}")
        return numbers[0] if extension is None else int(extension)

    def _read_orientation(self, frame: av.VideoFrame) -> Orientation:
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return Orientation()
        a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
        if min(abs(a), abs(b)) > max(abs(a), abs(b)) / 100:
            note(self.path, f"its rotation of {frame.rotation} degrees is rounded to a quarter turn")
        return Orientation.from_matrix(a, b, c, d)

    def _measure_period(self) -> None:
        """For uneven stamps, FFmpeg gives a rate on whose grid they all lie, such as 1000."""
        steps = self._steps(islice(self._shown_stamps(), _RATE_SAMPLE))
        self._is_steady = len(steps) == 0
        if len(steps):
            median = np.sort(steps)[(len(steps) - 1) // 2]
            usual = steps[abs(steps - median) < median / 2]  # without the gaps of dropped frames
            agrees = abs(usual.mean() / self._period - 1) < 0.01
            self._is_steady = agrees and len(usual) > len(steps) * 2 / 3
            self._period = self._period if agrees else float(usual.mean())

    def _steps(self, stamps: Iterable[Stamp]) -> NDArray[np.float64]:
        """Seconds from frame to frame, where the packets say."""
        ticks = [stamp.dts if self._is_reordered else stamp.pts for stamp in stamps]
        known = sorted({tick for tick in ticks if tick is not None})
        return np.diff(np.array(known if None not in ticks else [], float)) * self._tick

    def _shown_stamps(self) -> Iterator[Stamp]:
        """A recording that starts in mid-stream has packets before the first frame that can be decoded."""
        origin, is_running = None if self._is_reordered else self._origin, False
        for stamp in self._stream.stamps():
            is_running |= origin is not None and stamp.dts is not None and stamp.dts >= origin
            if stamp.is_shown and (is_running or origin is None or stamp.pts is None or stamp.pts >= origin):
                yield stamp

    def _stamp_of(self, frame: av.VideoFrame) -> int | None:
        """A frame's `dts` is that of the packet that released it from the decoder, so these come in order."""
        return frame.dts if self._is_reordered else frame.pts

    @cached_property
    def _is_colour(self) -> bool:
        """A clip in colour may start with black, or with a grey sky."""
        if self._starts_in_colour or self._options.get("channel_axis") is not None:
            return True
        if self._layout.startswith("gray"):
            return False
        if next(islice(self._stream.stamps(), SHORT_CLIP // math.prod(self.shape), None), None):
            return any(map(has_colour, chain(self._stream.key_frame(0.5), self._stream.key_frame(1))))
        pictures: list[av.VideoFrame] = []
        with suppress(ValueError):  # raised in its turn
            pictures.extend(self._stream.decode(self._period))
            self._looked_at = pictures
        return any(map(has_colour, pictures))

    def _frames(self, start: int, stop: int | None, window: Window | None) -> Iterator[Frame]:
        to_pixels = colour_pixels if self._is_colour else grey_pixels
        with closing(self._decode_from(start)) as decoded:
            wanted = islice(decoded, None if stop is None else stop - start)
            for index, (picture, time) in enumerate(wanted, start):
                if not self._is_colour and has_colour(picture, _CHROMA_NOISE):
                    raise late_colour(index)
                frame = self._orientation.show(Frame(to_pixels(picture), transparent_pixels(picture)))
                yield crop(replace(frame, index=index, time=time if self.has_times else None), window)

    def _decode_from(self, start: int) -> Generator[tuple[av.VideoFrame, float], None, None]:
        """Each frame with its time. Only exact, rising stamps let decoding begin at a key frame."""
        pictures, self._looked_at = self._looked_at, []
        if pictures:
            yield from islice(self._timed(pictures), start, None)
            return
        if start and self._layout != "pal8" and (entry := self._entry_for(start)):  # a palette is sent once
            key, first = entry
            with closing(self._stream.decode(self._period, key)) as decoded:
                wanted = (frame for frame in decoded if frame.pts is None or frame.pts >= first)
                if (frame := next(wanted, None)) is not None and frame.pts == first:
                    yield from self._timed(chain([frame], wanted))
                    return
        with closing(self._stream.decode(self._period)) as decoded:
            yield from islice(self._timed(decoded), start, None)

    def _entry_for(self, start: int) -> tuple[int, int] | None:
        """The number of the key packet before a frame, and the frame's stamp."""
        stamps = list(islice(self._shown_stamps(), start + _MAX_REORDERING))
        shown = sorted({stamp.pts for stamp in stamps if stamp.pts is not None})
        rises = all(a < b for a, b in pairwise(stamp.dts for stamp in stamps if stamp.dts is not None))
        if self._is_reordered or not rises or len(shown) < len(stamps) or start >= len(shown):
            return None
        keys = [stamp.number for stamp in stamps if stamp.is_key and (stamp.pts or 0) <= shown[start]]
        return max(keys, default=0), shown[start]

    def _timed(self, frames: Iterable[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, float]]:
        """Time goes on by a period where a stamp is missing, or jumps back as in joined recordings."""
        time, shift = -self._period, 0.0
        for frame in frames:
            if (stamp := self._stamp_of(frame)) is None or self._origin is None:
                time += self._period
            else:
                stamped = (stamp - self._origin) * self._tick
                if stamped + shift <= time:
                    shift = time + self._period - stamped
                time = stamped + shift
            yield frame, time
