"""Pictures of detections: marked frames as Pillow images, and charts as Matplotlib figures."""

from dimtarget.plot._figures import pd_curve, stages, tracks
from dimtarget.plot._marks import Marker, mark
from dimtarget.plot._stretch import stretch

__all__ = ["Marker", "mark", "pd_curve", "stages", "stretch", "tracks"]
