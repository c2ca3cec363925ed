"""Frames without a header, as ffmpeg or a camera writes them to a pipe."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from dimtarget.io._frame import Frame, check_size, check_type, make_frame
from dimtarget.io._source import ReadError


def read_raw(stream: BinaryIO, *, shape: Sequence[int], dtype: DTypeLike) -> Iterator[Frame]:
    """Yield each frame of a binary stream as soon as its last byte arrives.

    `shape` is (height, width) or (height, width, bands); `dtype` may give a byte order, as in `">u2"`.
    A stream that ends inside a frame raises `ReadError` after the whole ones.
    """
    if len(shape) not in (2, 3) or min(shape) < 1:
        raise ValueError(f"shape must be a positive (height, width) or (height, width, bands), not {shape}")
    check_size(*shape)
    dtype = np.dtype(dtype)
    check_type(dtype)
    size = math.prod(shape) * dtype.itemsize
    for index in count():
        data = bytearray()
        while len(data) < size and (part := stream.read(size - len(data))):  # a pipe gives short reads
            data += part
        if not data:
            return
        if len(data) < size:
            raise ReadError(
                f"the stream ends {len(data):,} bytes into frame {index}, which needs {size:,}; "
                "are the shape and type right?"
            )
        yield replace(make_frame(np.frombuffer(data, dtype).reshape(shape)), index=index)
