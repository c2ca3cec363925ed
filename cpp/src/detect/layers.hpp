#pragma once

#include "dimtarget/detect.hpp"
#include "image/rect.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

/// Reads the bands or planes of a frame as floats of moderate size, with NaN for the ignored ones.
class LayerReader {
 public:
  explicit LayerReader(const Frame& frame);

  /// One row of `to` for each band or plane, holding the pixels of `area` in raster order.
  void read(const Rect& area, Sink to) const;

  /// What a value of 1 is in the frame's units. A power of 2, so that whole numbers stay evenly spaced.
  double unit() const { return unit_; }
  Index layers() const { return axis_.length; }

 private:
  Frame frame_;
  Axis axis_;
  std::vector<bool> dead_;  // bands without one finite value, which read as 0
  double offset_ = 0, unit_ = 1;
};

/// The pixels, or the voxels, that are not ignored.
Index count_valid(const Frame& frame);

}  // namespace dimtarget
