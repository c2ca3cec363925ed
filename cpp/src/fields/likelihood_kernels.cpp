#include "fields/likelihood_kernels.hpp"

#include "fields/vector_math.hpp"

namespace dimtarget::simd {
namespace {

using fields::kStates;
using fields::kTrials;

/// A step to or from a gap tells nothing, and the hidden state only moves on.
[[gnu::always_inline]] inline bool is_gap(const float* x, Index i) {
  return __builtin_isunordered(x[i - 1], x[i]);
}

/// Adds step(1) ... step(count - 1) to the totals, moving to double precision before rounding builds up.
template <class Step>
[[gnu::always_inline]] inline void add_steps(Index count, double* totals, Step step) {
  for (Index first = 1; first < count; first += 32) {
    Floats sum{};
    for (Index i = first; i < min(first + 32, count); ++i) sum += step(i);
    for (int lane = 0; lane < kLanes; ++lane) totals[lane] += sum[lane];
  }
}

void additive(const float* x, Index count, const fields::AdditiveTrials& trials, double* deviances) {
  for (int lane = 0; lane < kTrials; lane += kLanes) {
    const Floats m = load(trials.rho + lane), r = load(trials.hidden_rho + lane);
    const Floats v = load(trials.innovation_variance + lane);
    Floats p{}, uncertainty = load(trials.hidden_variance + lane);
    const Floats q = uncertainty * (1 - r) * (1 + r);
    add_steps(count, deviances + lane, [&](Index i) {
      if (is_gap(x, i)) [[unlikely]] {
        p *= r;
        uncertainty = r * r * uncertainty + q;
        return Floats{};
      }
      const float u = x[i - 1];
      const Floats error = x[i] - m * u - p * u, variance = u * u * uncertainty + v;
      const Floats share = uncertainty / variance;
      p = r * (p + share * u * error);
      uncertainty = r * r * v * share + q;
      return log(6.2831853072F * variance) + error * error / variance;
    });
  }
}

// The forward algorithm. Both floors keep the numbers normal, and so the arithmetic quick.
void chain(const float* x, Index count, const fields::ChainTrials& trials, double* deviances) {
  constexpr int kHalf = kStates / 2;
  const Floats least_chance = broadcast(1e-12F), least_exponent = broadcast(-60);
  for (int lane = 0; lane < kTrials; lane += kLanes) {
    Floats chance[kStates];
    for (int k = 0; k < kStates; ++k) chance[k] = broadcast(trials.stationary[k]);
    add_steps(count, deviances + lane, [&](Index i) {
      const bool is_unseen = is_gap(x, i);
      const auto joint = [&](int k) {
        if (is_unseen) [[unlikely]]
          return chance[k];
        const Floats error = x[i] - load(trials.rho[k] + lane) * x[i - 1];
        const Floats exponent = load(trials.offset[k] + lane) - load(trials.weight[k] + lane) * error * error;
        return chance[k] * exp2(max(exponent, least_exponent));
      };
      Floats sums[kHalf], differences[kHalf], total{};
#pragma GCC unroll 8
      for (int j = 0; j < kHalf; ++j) {
        const Floats low = joint(j), high = joint(kStates - 1 - j);
        total += sums[j] = low + high;
        differences[j] = low - high;
      }
      const Floats scale = 1 / total;
#pragma GCC unroll 8
      for (int k = 0; k < kHalf; ++k) {
        Floats even{}, odd{};
#pragma GCC unroll 8
        for (int j = 0; j < kHalf; ++j) {
          even += load(trials.even[k][j] + lane) * sums[j];
          odd += load(trials.odd[k][j] + lane) * differences[j];
        }
        chance[k] = max((even + odd) * scale, least_chance);
        chance[kStates - 1 - k] = max((even - odd) * scale, least_chance);
      }
      return -2 * log(total);
    });
  }
}

}  // namespace

template <>
const fields::LikelihoodKernels& compiled<fields::LikelihoodKernels, kIsa>() {
  static constexpr fields::LikelihoodKernels table{additive, chain};
  return table;
}

}  // namespace dimtarget::simd
