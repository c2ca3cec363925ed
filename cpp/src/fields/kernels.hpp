#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget::fields {

/// Names one endless sequence of random numbers.
struct Key {
  std::uint64_t seed = 0;
  std::uint32_t channel = 0;
};

inline constexpr Index kNormalsPerBlock = 64;

struct FieldKernels {
  /// Standard normal numbers: `count` whole blocks of the sequence, from block `first` on.
  void (*normals)(Key key, Index first, Index count, float* to);

  /// x[i] = rho x[i - 1] + gain x[i] for i from 1, along each row or down each column.
  void (*recur_along)(Sink x, Index rows, Index cols, float rho, float gain);
  void (*recur_down)(Sink x, Index rows, Index cols, float rho, float gain);

  /// The same with a rho for each sample, and the gain sqrt(1 - rho^2).
  void (*mix_along)(Sink x, Source rho, Index rows, Index cols);
  void (*mix_down)(Sink x, Source rho, Index rows, Index cols);

  /// to = tanh(centre + spread from)
  void (*squash)(const float* from, Index count, float centre, float spread, float* to);
};

inline const FieldKernels& field_kernels() { return simd::kernels<FieldKernels>(); }

}  // namespace dimtarget::fields
