"""Files: images and video, truth, and tables of detections."""

from dimtarget.io._atomic import atomic_write
from dimtarget.io._frame import MAX_PIXELS, Frame
from dimtarget.io._metadata import Metadata, read_metadata
from dimtarget.io._open import SourceOptions, frames, open_source, read_frames, read_mask, read_still
from dimtarget.io._paths import IMAGE_SUFFIXES, FrameKey, image_name, list_images
from dimtarget.io._raw import read_raw
from dimtarget.io._source import ReadError, Source
from dimtarget.io._table_reader import read_detections
from dimtarget.io._table_writer import TABLE_FORMATS, DetectionWriter, detection_writer, write_detections
from dimtarget.io._truth import read_truth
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
    "VideoWriter",
    "atomic_write",
    "detection_writer",
    "frames",
    "image_name",
    "list_images",
    "open_source",
    "read_detections",
    "read_frames",
    "read_mask",
    "read_metadata",
    "read_raw",
    "read_still",
    "read_truth",
    "video_writer",
    "write_detections",
]
