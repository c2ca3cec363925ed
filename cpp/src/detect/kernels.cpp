#include "detect/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

Energy trimmed_energy(const float* values, Index count, float limit) {
  constexpr Index kBlock = 4096;  // few enough for sums in single precision
  Energy total{};
  for (Index first = 0; first < count; first += kBlock) {
    Floats squares = {}, kept = {};
    for (Index i = first; i < min(first + kBlock, count); i += kLanes) {
      Floats value = {};
      if (i + kLanes <= count) {
        value = load(values + i);
      } else {
        __builtin_memcpy(&value, values + i, (count - i) * sizeof(float));
      }
      value = abs(value) <= limit ? value : Floats{};
      squares += value * value;
      kept += value != 0 ? broadcast(1) : Floats{};
    }
    total.sum_of_squares += sum(squares);
    total.count += sum(kept);
  }
  return total;
}

void contrast(Source pixels, float sign, Sink to, Index rows, Index cols) {
  for (Index r = 0; r < rows; ++r) {
    Slider narrow{}, wide{};
    const auto advance = [&](Index c) {
      const auto at = [&](Index i) { return load(pixels[r + i] + c); };
      const Floats three = at(-1) + at(0) + at(1);
      narrow.push(three + at(0));
      wide.push(three + (at(-3) + at(-2)) + (at(2) + at(3)));
    };
    advance(-kLanes);
    advance(0);
    for (Index c = 0; c < cols; c += kLanes) {
      advance(c + kLanes);
      store(to[r] + c, sign / 16 * (narrow.window_sum<1>() + narrow.here) - sign / 49 * wide.window_sum<3>(),
            cols - c);
    }
  }
}

/// Lane i of the result combines lanes 4i to 4i + 3 of the four vectors.
template <class Combine>
Floats combine_fours(const Floats (&v)[kCell], Combine combine) {
  const auto pairs = [&](Floats a, Floats b) { return combine(even_lanes(a, b), odd_lanes(a, b)); };
  return pairs(pairs(v[0], v[1]), pairs(v[2], v[3]));
}

void summarise_cells(Source contrast, CellRows cells, Index rows, Index cols) {
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kLanes) {
      Floats high[kCell], low[kCell], energy[kCell] = {};
#pragma GCC unroll 4
      for (int part = 0; part < kCell; ++part) {
        const Source block = contrast.at(kCell * r, kCell * c + part * kLanes);
        high[part] = low[part] = load(block[0]);
#pragma GCC unroll 4
        for (int i = 0; i < kCell; ++i) {
          const Floats value = load(block[i]);
          high[part] = max(high[part], value);
          low[part] = min(low[part], value);
          energy[part] += value * max(value, value * kNegativeWeight);
        }
      }
      store(cells.high[r] + c, combine_fours(high, [](Floats a, Floats b) { return max(a, b); }), cols - c);
      store(cells.low[r] + c, combine_fours(low, [](Floats a, Floats b) { return min(a, b); }), cols - c);
      store(cells.energy[r] + c, combine_fours(energy, [](Floats a, Floats b) { return a + b; }), cols - c);
    }
  }
}

/// Of equal neighbours, the first in raster order is the peak.
unsigned peak_bits(Source response) {
  const auto at = [&](Index r, Index c) { return load(response[r] + c); };
  const Floats earlier = max(max(at(-1, -1), at(-1, 0)), max(at(-1, 1), at(0, -1)));
  const Floats later = max(max(at(0, 1), at(1, -1)), max(at(1, 0), at(1, 1)));
  return greater_bits(at(0, 0), earlier) & ~greater_bits(later, at(0, 0));
}

void normalise(const float* response, Source errors, Index cols, LocalVariance rule, float* heights) {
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
    store(heights + c, max(rule.floor + rule.weight * energy, broadcast(rule.least)), cols - c);
  }
  // A loop of its own, so that the processor overlaps many of these long chains.
  for (Index c = 0; c < cols; c += kLanes)
    store(heights + c, load(response + c) * inverse_sqrt(load(heights + c)), cols - c);
}

Index find_peaks(Source response, const float* heights, Index cols, float gate, Index* peaks) {
  Index count = 0;
  for (Index c = 0; c < cols; c += kLanes) {
    unsigned bits = greater_bits(load(heights + c), broadcast(gate));
    if (!bits) continue;
    for (bits &= peak_bits(response.at(0, c)); bits; bits &= bits - 1) {
      if (const Index col = c + __builtin_ctz(bits); col < cols) peaks[count++] = col;
    }
  }
  return count;
}

}  // namespace

template <>
const DetectKernels& compiled<DetectKernels, kIsa>() {
  static constexpr DetectKernels table{.trimmed_energy = trimmed_energy,
                                       .contrast = contrast,
                                       .summarise_cells = summarise_cells,
                                       .normalise = normalise,
                                       .find_peaks = find_peaks};
  return table;
}

}  // namespace dimtarget::simd
