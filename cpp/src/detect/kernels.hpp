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

/// variance = max(least, floor + weight * (the window's energy - response^2, if positive))
struct LocalVariance {
  float least, floor, weight;
};

struct Energy {
  double sum_of_squares;
  double count;
};

struct DetectKernels {
  /// Of the values that are not 0 and lie within +-limit.
  Energy (*trimmed_energy)(const float* values, Index count, float limit);

  /// sign * (the 3 x 3 binomial mean less the 7 x 7 mean).
  void (*contrast)(Source pixels, float sign, Sink to, Index rows, Index cols);

  /// `rows` and `cols` count cells.
  void (*summarise_cells)(Source contrast, CellRows cells, Index rows, Index cols);

  /// One row of response / sqrt(variance). `errors` is the same row of the whitened image.
  void (*normalise)(const float* response, Source errors, Index cols, LocalVariance rule, float* heights);

  /// The columns of one row where `heights` exceeds `gate` and `response` tops its 8 neighbours.
  Index (*find_peaks)(Source response, const float* heights, Index cols, float gate, Index* peaks);
};

inline const DetectKernels& detect_kernels() { return simd::kernels<DetectKernels>(); }

}  // namespace dimtarget
