#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

inline constexpr Index kEnergyRadius = 4;  ///< of the window in which the peak finder measures the clutter
inline constexpr Index kBankWidth = 32;    ///< the filters in a bank, padded to whole vectors

/// In Gaussian noise a window seldom measures this many deviations. Beside a bright source it does.
inline constexpr float kGuard = 1.3f;

struct MatchKernels {
  /// One row of response / sqrt(floor + the mean energy that it leaves of `errors` in its window).
  void (*normalise)(const float* response, Source errors, Index cols, float floor, float* heights);

  /// The columns of one row where sign * `heights` exceeds `gate`, and sign * `response` tops its 8
  /// neighbours.
  Index (*find_peaks)(Source response, const float* heights, Index cols, float sign, float gate,
                      Index* peaks);

  /// sign * (`local` heights, moved by `share` towards response * `gain`, which is held to kGuard times
  /// them).
  void (*blend_heights)(const float* local, const float* response, const float* gain, const float* share,
                        Index cols, float sign, float* heights);

  /// The responses of a bank, which has a row of kBankWidth weights for each pixel of a square window.
  void (*apply_bank)(Source window, Index side, const float* bank, float* responses);

  /// The sum of (window - amplitude * weights)^2 over a square.
  float (*misfit)(Source window, Source weights, Index side, float amplitude);
};

inline const MatchKernels& match_kernels() { return simd::kernels<MatchKernels>(); }

}  // namespace dimtarget
