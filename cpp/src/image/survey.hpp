#pragma once

#include <optional>

#include "dimtarget/image.hpp"

namespace dimtarget {

/// In units. Larger values are held to it, so that their fourth powers still fit a float.
inline constexpr float kValueLimit = 1e8;

/// What a frame's values are like. The detector works on (value - offset) / unit, so that no result depends
/// on the frame's gain or level.
struct Survey {
  double offset = 0;  ///< a typical value
  double unit = 1;    ///< a typical difference between neighbours
  float step = 0;     ///< the quantisation step, in units
  bool constant = false;

  /// No estimate of the noise variance may fall below this. Rounding adds step^2 / 12 to a noisy value, but
  /// less to a smooth one; a seventh of it did best on 8-bit infrared frames.
  float variance_floor() const { return step * step / 85 + 1e-4f; }
};

/// Looks at a sample of the pixels that are finite and not masked; at all of them if the frame is nearly
/// flat.
Survey survey(const ImageView& pixels, const std::optional<ImageView>& mask);

/// One pixel, at full precision.
double pixel_at(const ImageView& view, Index row, Index col);

/// The i-th of a sequence of points that spreads evenly over `rows` x `cols`, however early it stops.
std::pair<Index, Index> scattered_point(Index i, Index rows, Index cols);

}  // namespace dimtarget
