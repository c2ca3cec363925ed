#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

struct RbfView {
  Source centres;  ///< [unit][input]
  const float* weights;
  int units, inputs;
  float spread;
  float peak;  ///< the value if every unit were 1
};

inline constexpr int kMaxRbfUnits = 1024;
inline constexpr int kRbfBlock = 64;

struct RbfKernels {
  /// sums[i] += the network's value at sample i, for a multiple of kRbfBlock samples.
  void (*add_network)(const RbfView& network, const float* const* inputs, Index count, float* sums);
};

}  // namespace dimtarget
