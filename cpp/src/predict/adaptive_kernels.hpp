#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget::predictors {

inline constexpr int kMaxTaps = 64;

/// One row of a pseudo-gradient scan.
struct Scan {
  const float* strip;     ///< the row's band of the frame, column by column, so that a patch is contiguous
  const float* reversed;  ///< the same values backwards
  int side;
  Index cols;
  bool backwards, paired, stable, sign;
  float step;
  float age, ageing;  ///< at pixel n the step is divided by age + n ageing
};

struct AdaptiveKernels {
  /// to[0] holds the pixels of a tile, row after row, and to[k] the means of their k-th opposite neighbours.
  /// `centred` takes the mean of the neighbours off them all.
  void (*pair_up)(Source frame, Index rows, Index cols, int radius, bool centred, Sink to);

  /// Adds the products of series i and j to moments[i * count + j].
  void (*add_moments)(const float* const* series, int count, Index length, double* moments);

  /// `weights` has kMaxTaps values, in the strip's order.
  void (*scan)(const Scan& row, float* weights, float& power, float* residual);
};

inline const AdaptiveKernels& adaptive_kernels() { return simd::kernels<AdaptiveKernels>(); }

}  // namespace dimtarget::predictors
