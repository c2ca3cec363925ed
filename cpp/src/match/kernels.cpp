#include "match/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

/// Of equal neighbours, the first in raster order is the peak.
unsigned peak_bits(Source response, float sign) {
  const auto at = [&](Index r, Index c) { return sign * load(response[r] + c); };
  const Floats earlier = max(max(at(-1, -1), at(-1, 0)), max(at(-1, 1), at(0, -1)));
  const Floats later = max(max(at(0, 1), at(1, -1)), max(at(1, 0), at(1, 1)));
  return greater_bits(at(0, 0), earlier) & ~greater_bits(later, at(0, 0));
}

void normalise(const float* response, Source errors, Index cols, float floor, float* heights) {
  constexpr float kPerPixel = 1.0f / ((2 * kEnergyRadius + 1) * (2 * kEnergyRadius + 1) - 1);
  const auto column_energy = [&](Index c) {
    Floats energy = {};
#pragma GCC unroll 9
    for (Index r = -kEnergyRadius; r <= kEnergyRadius; ++r)
      energy += load(errors[r] + c) * load(errors[r] + c);
    return energy;
  };
  Slider columns{{}, column_energy(-kLanes), column_energy(0)};
  for (Index c = 0; c < cols; c += kLanes) {
    columns.push(column_energy(c + kLanes));
    const Floats value = load(response + c);
    const Floats energy = max(columns.window_sum<kEnergyRadius>() - value * value, Floats{});
    store(heights + c, floor + kPerPixel * energy, cols - c);
  }
  // A loop of its own, so that the processor overlaps many of these long chains.
  for (Index c = 0; c < cols; c += kLanes)
    store(heights + c, load(response + c) * inverse_sqrt(load(heights + c)), cols - c);
}

Index find_peaks(Source response, const float* heights, Index cols, float sign, float gate, Index* peaks) {
  Index count = 0;
  for (Index c = 0; c < cols; c += kLanes) {
    unsigned bits = greater_bits(sign * load(heights + c), broadcast(gate));
    if (!bits) continue;
    for (bits &= peak_bits(response.at(0, c), sign); bits; bits &= bits - 1) {
      if (const Index col = c + __builtin_ctz(bits); col < cols) peaks[count++] = col;
    }
  }
  return count;
}

void blend_heights(const float* local, const float* response, const float* gain, const float* share,
                   Index cols, float sign, float* heights) {
  for (Index c = 0; c < cols; c += kLanes) {
    const Floats height = load(local + c), limit = kGuard * abs(height);
    const Floats in_noise = max(min(load(gain + c) * load(response + c), limit), -limit);
    store(heights + c, sign * (height + load(share + c) * (in_noise - height)), cols - c);
  }
}

void apply_bank(Source window, Index side, const float* bank, float* responses) {
  constexpr int kVectors = kBankWidth / kLanes;
  Floats totals[kVectors] = {};
  for (Index r = 0; r < side; ++r) {
    Floats sums[kVectors] = {};  // a chain for each row, so that the processor overlaps them
    for (Index c = 0; c < side; ++c, bank += kBankWidth) {
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) sums[v] += window[r][c] * load(bank + v * kLanes);
    }
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) totals[v] += sums[v];
  }
  for (int v = 0; v < kVectors; ++v) store(responses + v * kLanes, totals[v]);
}

float misfit(Source window, Source weights, Index side, float amplitude) {
  Floats squares{};
  for (Index c = 0; c < side; c += kLanes) {
    const Ints inside = lane_numbers() < static_cast<float>(side - c);
    for (Index r = 0; r < side; ++r) {
      const auto left = Floats(Ints(load(window[r] + c) - amplitude * load(weights[r] + c)) & inside);
      squares += left * left;
    }
  }
  return sum(squares);
}

}  // namespace

template <>
const MatchKernels& compiled<MatchKernels, kIsa>() {
  static constexpr MatchKernels table{.normalise = normalise,
                                      .find_peaks = find_peaks,
                                      .blend_heights = blend_heights,
                                      .apply_bank = apply_bank,
                                      .misfit = misfit};
  return table;
}

}  // namespace dimtarget::simd
