#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget::fields {

/// A filter waits on its last step, so the lanes try this many models at once for the price of one.
inline constexpr int kTrials = 16;

struct AdditiveTrials {
  float rho[kTrials], hidden_rho[kTrials], hidden_variance[kTrials], innovation_variance[kTrials];
};

inline constexpr int kStates = 16;

/// Hidden Markov chains that look the same with their states reversed. With h = kStates / 2 and the mirror
/// state j' = kStates - 1 - j, even and odd hold (T[j -> k] +- T[j' -> k]) / 2 at [k][j], for j, k < h.
struct ChainTrials {
  float rho[kStates][kTrials];
  float offset[kStates][kTrials],
      weight[kStates][kTrials];  ///< an error's density is 2^(offset - weight e^2)
  float even[kStates / 2][kStates / 2][kTrials], odd[kStates / 2][kStates / 2][kTrials];
  float stationary[kStates];
};

/// Each adds -2 log likelihood of x[1] ... x[count - 1] to the kTrials deviances. NaN is a gap.
struct LikelihoodKernels {
  void (*additive)(const float* x, Index count, const AdditiveTrials& trials, double* deviances);
  void (*chain)(const float* x, Index count, const ChainTrials& trials, double* deviances);
};

inline const LikelihoodKernels& likelihood_kernels() { return simd::kernels<LikelihoodKernels>(); }

}  // namespace dimtarget::fields
