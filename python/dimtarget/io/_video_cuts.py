"""Whether a video file ends in the middle of something. FFmpeg takes most cuts for the end."""

import struct
from pathlib import Path
from typing import BinaryIO

_SYNC = 0x47  # starts each packet of a transport stream


def is_cut(path: Path, container: str) -> bool:
    """`container` is FFmpeg's name for the format."""
    size = path.stat().st_size
    with path.open("rb") as file:
        match container:
            case "matroska":
                return size < _matroska_length(file)
            case "mov":
                return _ends_in_a_fragment(file, size)
            case "mpegts":
                file.seek(max(size - 408, 0))
                tail = file.read().rjust(408)
                layouts = (188, 188), (188, 192), (204, 204)  # plain, with a time before or a check behind
                return not any(tail[-last] == tail[-last - step] == _SYNC for last, step in layouts)
    return False


def _matroska_length(file: BinaryIO) -> int:
    """The bytes that its segment declares, or 0 in a live recording."""
    before, mark, rest = file.read(256).partition(b"\x18\x53\x80\x67")
    width = 9 - rest[0].bit_length() if rest else 0  # the leading zeros say how long the number is
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(rest[:width]) & unknown
    return 0 if size == unknown else len(before + mark) + width + size


def _ends_in_a_fragment(file: BinaryIO, size: int) -> bool:
    """A fragment is a `moof` box and the `mdat` that it describes. Cameras append data that is no box."""
    kind = b""
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        if length < 8:  # up to the end, or too long for a fragment
            break
        file.seek(min(file.tell() + length - 8, size))
    return kind == b"moof"
