"""Files: still images, truth and tables of detections."""

from dimtarget.io._atomic import atomic_write
from dimtarget.io._detections import DetectionWriter, read_detections, write_detections
from dimtarget.io._paths import IMAGE_SUFFIXES, FrameKey, image_name, list_images
from dimtarget.io._still import MAX_PIXELS, Still
from dimtarget.io._stills import read_mask, read_still, read_stills
from dimtarget.io._truth import read_truth

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "DetectionWriter",
    "FrameKey",
    "Still",
    "atomic_write",
    "image_name",
    "list_images",
    "read_detections",
    "read_mask",
    "read_still",
    "read_stills",
    "read_truth",
    "write_detections",
]
