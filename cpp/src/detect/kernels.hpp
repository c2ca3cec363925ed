#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

inline constexpr Index kCell = 4;          ///< the side of the cells that summarise a contrast image
inline constexpr Index kEnergyRadius = 4;  ///< of the window in which the peak finder measures the noise

/// Clutter that could pass for a target is positive. A target's own side lobes are negative.
inline constexpr float kNegativeWeight = 0.2f;

struct CellRows {
  Sink high, low;
  Sink energy;  ///< the sum of squares, negative values weighted by kNegativeWeight
};

struct PeakRule {
  float gate;   ///< the least response / sqrt(variance) that counts
  float floor;  ///< variance = floor + local_weight * (the window's energy - response^2, if positive)
  float local_weight;
};

struct Peak {
  Index col;
  float height;  ///< response / sqrt(variance)
};

struct Energy {
  double sum_of_squares;
  double count;
};

struct DetectKernels {
  /// Of the values that are not 0 and lie within +-limit.
  Energy (*trimmed_energy)(const float* values, Index count, float limit);

  /// `rows` and `cols` count cells.
  void (*summarise_cells)(Source contrast, CellRows cells, Index rows, Index cols);

  /// Finds the pixels of one row of `response` that top their 8 neighbours and pass the rule. `errors` is the
  /// same row of the whitened image. `peaks` has room for `cols`, and `scratch` for cols + 4 * kMaxLanes.
  Index (*find_peaks)(Source response, Source errors, Index cols, PeakRule rule, float* scratch, Peak* peaks);
};

inline const DetectKernels& detect_kernels() { return simd::kernels<DetectKernels>(); }

}  // namespace dimtarget
