#pragma once

#include "dimtarget/array.hpp"
#include "simd/dispatch.hpp"

namespace dimtarget::groups {

/// Both work in place, to within a few units in the last place. Calling the C library for each value took 37%
/// of the time on small groups.
struct GroupKernels {
  /// For values up to 0. Those below -708 give 0.
  void (*exp)(double* values, Index count);

  /// For finite values of at least 2^-1022.
  void (*log)(double* values, Index count);
};

inline const GroupKernels& group_kernels() { return simd::kernels<GroupKernels>(); }

}  // namespace dimtarget::groups
