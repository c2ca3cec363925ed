#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget::trees {

/// Split number i moves the samples of `leaf` whose `variable` exceeds `threshold` to the new leaf i + 1.
struct Split {
  std::int32_t leaf;
  std::int32_t variable;
  float threshold;
};

struct TreeView {
  const Split* splits;
  int leaves;
  int regressors;
  Source coefficients;  ///< [term][leaf], with the intercept first; the stride is a multiple of kLeafPadding
};

inline constexpr int kLeafPadding = 32;
inline constexpr int kSampleBlock = 64;
inline constexpr int kLinearBins = 16;

/// Moments of z are the lower triangle of sum z z^T, in square tiles: (0, 0), (1, 0), (1, 1), (2, 0)...
inline constexpr int kTileSide = 8;

[[gnu::always_inline]] constexpr Index moment_index(Index i, Index j) {
  const Index tile = i / kTileSide * (i / kTileSide + 1) / 2 + j / kTileSide;
  return (tile * kTileSide + i % kTileSide) * kTileSide + j % kTileSide;
}

struct TreeKernels {
  /// sums[i] += the tree's value, for samples `first` to `end`: a multiple of kSampleBlock of them.
  void (*add_tree)(const TreeView& tree, const float* const* variables, const float* const* regressors,
                   Index first, Index end, float* sums);

  /// Adds the moments of the listed rows of z, which has `size` columns padded to a multiple of kTileSide.
  void (*add_moments)(Rows<const double> z, int size, const std::uint16_t* members, int count,
                      double* moments);

  /// For moments of z = (1, regressors, target) in kLinearBins bins, errors[b] is the ridge fit's error on
  /// bins 0 to b, and errors[kLinearBins + b] that on the others. `scratch` has kLinearBins * size * (size +
  /// 1) values.
  void (*cut_errors)(Rows<const double> moments, int size, double ridge, double* scratch, double* errors);
};

inline const TreeKernels& tree_kernels() { return simd::kernels<TreeKernels>(); }

}  // namespace dimtarget::trees
