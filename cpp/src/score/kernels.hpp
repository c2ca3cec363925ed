#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

inline constexpr int kRays = 16;

struct Circle {
  float row, col, radius;
  float last_row, last_col;  ///< beyond these and 0, the border's values hold
};

struct Spread {
  float sum, squares, lowest, highest;
};

struct ScoreKernels {
  /// gain * (the image on a circle) + offset, at kRays places clockwise from the right.
  void (*sample_circle)(Source image, const Circle& circle, float gain, float offset, float* values);

  /// Of the values less `centre`.
  Spread (*spread)(Source values, Index rows, Index cols, float centre);
};

inline const ScoreKernels& score_kernels() { return simd::kernels<ScoreKernels>(); }

}  // namespace dimtarget
