#include "predict/rbf_kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

/// 2^-t - 1. Wide units are all near 1 and their large weights cancel, so the fall from 1 is what must be
/// precise.
[[gnu::always_inline]] inline Floats fall(Floats t) {
  constexpr float kRounder = 0x1.8p23F;  // adding it leaves a whole number in the lowest bits
  const Floats exponent = -max(min(t, broadcast(60)), Floats{});
  const Floats rounded = exponent + kRounder;
  const Floats x = (exponent - (rounded - kRounder)) * 0.69314718F;
  const Floats series =
      x +
      x * x *
          (0.5F + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120 + x * (1.0F / 720 + x * (1.0F / 5040))))));
  const auto power = Floats((Ints(rounded) - Ints(broadcast(kRounder)) + 127) << 23);
  return power * series + (power - 1);
}

constexpr int kVectors = kLanes == 16 ? 4 : 2;
constexpr int kUnitsAtOnce = 4;

/// Adds kUnits units, by |x - c|^2 = |x|^2 + |c|^2 - 2 x.c, which takes one multiplication for each input.
template <int kUnits>
void add_units(const RbfView& network, int first, const float* const* inputs, Index at,
               const Floats (&norms)[kVectors], const float* centre_norms, Floats (&values)[kVectors]) {
  Floats dots[kUnits][kVectors] = {};
  for (int k = 0; k < network.inputs; ++k) {
#pragma GCC unroll 4
    for (int u = 0; u < kUnits; ++u) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        dots[u][v] += network.centres[first + u][k] * load(inputs[k] + at + v * kLanes);
      }
    }
  }
  const float sharpness = 1 / (network.spread * network.spread);
#pragma GCC unroll 4
  for (int u = 0; u < kUnits; ++u) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const Floats distance = norms[v] + centre_norms[first + u] - 2 * dots[u][v];
      values[v] += network.weights[first + u] * fall(distance * sharpness);
    }
  }
}

void add_network(const RbfView& network, const float* const* inputs, Index count, float* sums) {
  float centre_norms[kMaxRbfUnits] = {};
  for (int u = 0; u < network.units; ++u) {
    for (int k = 0; k < network.inputs; ++k) centre_norms[u] += network.centres[u][k] * network.centres[u][k];
  }
  for (Index at = 0; at < count; at += kVectors * kLanes) {
    Floats norms[kVectors] = {}, values[kVectors] = {};
    for (int k = 0; k < network.inputs; ++k) {
      for (int v = 0; v < kVectors; ++v) {
        const Floats x = load(inputs[k] + at + v * kLanes);
        norms[v] += x * x;
      }
    }
    int u = 0;
    for (; u + kUnitsAtOnce <= network.units; u += kUnitsAtOnce) {
      add_units<kUnitsAtOnce>(network, u, inputs, at, norms, centre_norms, values);
    }
    for (; u < network.units; ++u) add_units<1>(network, u, inputs, at, norms, centre_norms, values);
    for (int v = 0; v < kVectors; ++v) {
      float* to = sums + at + v * kLanes;
      store(to, load(to) + (values[v] + network.peak));
    }
  }
}

}  // namespace

template <>
const RbfKernels& compiled<RbfKernels, kIsa>() {
  static constexpr RbfKernels table{.add_network = add_network};
  return table;
}

}  // namespace dimtarget::simd
