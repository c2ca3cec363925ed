"""Files: images and video, truth, and tables of detections."""

from dimtarget.io._atomic import abandon_drafts, atomic_write
from dimtarget.io._columns import add_columns
from dimtarget.io._csv import protect_text, read_text
from dimtarget.io._frame import MAX_PIXELS, Frame, Window
from dimtarget.io._live import live_write
from dimtarget.io._metadata import Metadata, metadata_path, read_metadata
from dimtarget.io._open import (
    frames,
    marked_pixels,
    open_source,
    read_frames,
    read_mask,
    read_still,
)
from dimtarget.io._paths import (
    IMAGE_SUFFIXES,
    FrameKey,
    StrPath,
    image_name,
    list_images,
    require_distinct_names,
    suffix_of,
)
from dimtarget.io._raw import read_raw
from dimtarget.io._source import ReadError, Source, SourceOptions
from dimtarget.io._table_reader import read_detections
from dimtarget.io._table_writer import (
    TABLE_FORMATS,
    DetectionWriter,
    detection_writer,
    format_of,
    write_detections,
)
from dimtarget.io._truth import Truth, holds_masks, read_truth
from dimtarget.io._video_writer import VideoWriter, video_writer

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "TABLE_FORMATS",
    "DetectionWriter",
    "Frame",
    "FrameKey",
    "Metadata",
    "ReadError",
    "Source",
    "SourceOptions",
    "StrPath",
    "Truth",
    "VideoWriter",
    "Window",
    "abandon_drafts",
    "add_columns",
    "atomic_write",
    "detection_writer",
    "format_of",
    "frames",
    "holds_masks",
    "image_name",
    "list_images",
    "live_write",
    "marked_pixels",
    "metadata_path",
    "open_source",
    "protect_text",
    "read_detections",
    "read_frames",
    "read_mask",
    "read_metadata",
    "read_raw",
    "read_still",
    "read_text",
    "read_truth",
    "require_distinct_names",
    "suffix_of",
    "video_writer",
    "write_detections",
]
