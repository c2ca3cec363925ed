#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget::filters {

/// Inclusive offsets from a pixel.
struct Box {
  int top, bottom, left, right;
};

struct WeightedBox {
  Box box;
  double weight;  ///< on the box's sum
};

inline constexpr int kRingPixels = 40;
inline constexpr int kRingVariables = 5;

/// Widths are multiples of kMaxLanes.
struct FeatureKernels {
  /// The weighted sum of boxes. integral[r][c] is the sum of the pixels above row r and left of column c.
  void (*add_boxes)(Rows<const double> integral, const WeightedBox* boxes, int count, Sink to, Index rows,
                    Index cols);

  void (*magnitudes)(const float* from, float* to, Index count);

  /// For one row of pixels, fills the channels of the ring's features, its split variables and its mean.
  void (*ring)(Source pixels, Sink channels, Index cols);
};

inline const FeatureKernels& feature_kernels() { return simd::kernels<FeatureKernels>(); }

}  // namespace dimtarget::filters
