#include "noise/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

void contrast(Source pixels, Sink to, Index rows, Index cols) {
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
      store(to[r] + c, 1.0f / 16 * (narrow.window_sum<1>() + narrow.here) - 1.0f / 49 * wide.window_sum<3>(),
            cols - c);
    }
  }
}

void second_difference(Source pixels, bool down, bool across, Sink to, Index rows, Index cols) {
  constexpr float kSide = 0.40824829f;  // 1 / sqrt(6)
  const float above = down ? kSide : 0, level = down ? -2 * kSide : 1;
  const float beside = across ? kSide : 0, centre = across ? -2 * kSide : 1;
  for (Index r = 0; r < rows; ++r) {
    const auto column = [&](Index c) {
      return above * (load(pixels[r - 1] + c) + load(pixels[r + 1] + c)) + level * load(pixels[r] + c);
    };
    Slider columns{{}, column(-kLanes), column(0)};
    for (Index c = 0; c < cols; c += kLanes) {
      columns.push(column(c + kLanes));
      store(to[r] + c, beside * (columns.at<-1>() + columns.at<1>()) + centre * columns.here, cols - c);
    }
  }
}

/// Lane i of the result combines lanes 4i to 4i + 3 of the four vectors.
template <class Combine>
Floats combine_fours(const Floats (&v)[kCell], Combine combine) {
  const auto pairs = [&](Floats a, Floats b) { return combine(even_lanes(a, b), odd_lanes(a, b)); };
  return pairs(pairs(v[0], v[1]), pairs(v[2], v[3]));
}

void summarise_cells(Source values, const CellRows<float>& cells, Index rows, Index cols) {
  const auto larger = [](Floats a, Floats b) { return max(a, b); };
  const auto add = [](Floats a, Floats b) { return a + b; };
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kLanes) {
      Floats peak[2][kCell] = {}, energy[2][kCell] = {}, magnitude[kCell] = {};
#pragma GCC unroll 4
      for (int part = 0; part < kCell; ++part) {
        const Source block = values.at(kCell * r, kCell * c + part * kLanes);
#pragma GCC unroll 4
        for (int i = 0; i < kCell; ++i) {
          const Floats value = load_once(block[i]), above = max(value, Floats{}), below = above - value;
          peak[0][part] = max(peak[0][part], above);
          peak[1][part] = max(peak[1][part], below);
          energy[0][part] += above * above;
          energy[1][part] += below * below;
          magnitude[part] += abs(value);
        }
      }
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side) {
        store(cells.peak[side][r] + c, combine_fours(peak[side], larger), cols - c);
        store(cells.energy[side][r] + c, combine_fours(energy[side], add), cols - c);
      }
      store(cells.magnitude[r] + c, combine_fours(magnitude, add), cols - c);
    }
  }
}

void sum_all_cells(const CellRows<const float>& cells, Index rows, Index cols, float flat, float floor,
                   const ColumnSums& sums) {
  for (Index c = 0; c < cols; c += kLanes) {
    Floats count{}, high{}, low{}, above{}, below{}, inverse_root{}, top[2] = {};
    for (Index r = 0; r < rows; ++r) {
      const auto at = [&](Source plane) { return load(plane[r] + c); };
      const Floats counts = at(cells.peak[0]) + at(cells.peak[1]) > flat ? broadcast(1) : Floats{};
      const Floats energy = (at(cells.energy[0]) + at(cells.energy[1])) / max(at(cells.valid), broadcast(1));
      count += counts;
      high += counts * at(cells.peak[0]);
      low += counts * at(cells.peak[1]);
      above += at(cells.energy[0]);
      below += at(cells.energy[1]);
      for (int side = 0; side < 2; ++side) top[side] = max(top[side], at(cells.peak[side]));
      inverse_root += counts * inverse_sqrt(energy + floor);
    }
    store(sums.cells + c, count, cols - c);
    store(sums.peak[0] + c, high, cols - c);
    store(sums.peak[1] + c, low, cols - c);
    store(sums.energy[0] + c, above, cols - c);
    store(sums.energy[1] + c, below, cols - c);
    for (int side = 0; side < 2; ++side) store(sums.top[side] + c, top[side], cols - c);
    store(sums.inverse_root + c, inverse_root, cols - c);
  }
}

void sum_quiet_cells(const CellRows<const float>& cells, Index rows, Index cols, float flat,
                     const float* limit, const ColumnSums& sums) {
  for (Index c = 0; c < cols; c += kLanes) {
    const auto loudest_in = [&](Index r) {
      const auto at = [&](Index i) {
        return max(load(cells.peak[0][r] + c + i), load(cells.peak[1][r] + c + i));
      };
      return max(at(-1), max(at(0), at(1)));
    };
    Floats count{}, high{}, low{}, pixels{}, energy[2] = {}, magnitude{};
    Floats above = loudest_in(-1), level = loudest_in(0);
    for (Index r = 0; r < rows; ++r) {
      const auto at = [&](Source plane) { return load(plane[r] + c); };
      const Floats below = loudest_in(r + 1);
      const Floats quiet = max(above, max(level, below)) <= load(limit + c) ? broadcast(1) : Floats{};
      const Floats counts = at(cells.peak[0]) + at(cells.peak[1]) > flat ? quiet : Floats{};
      count += counts;
      high += counts * at(cells.peak[0]);
      low += counts * at(cells.peak[1]);
      pixels += counts * at(cells.valid);
      for (int side = 0; side < 2; ++side) energy[side] += counts * at(cells.energy[side]);
      magnitude += counts * at(cells.magnitude);
      above = level, level = below;
    }
    store(sums.cells + c, count, cols - c);
    store(sums.peak[0] + c, high, cols - c);
    store(sums.peak[1] + c, low, cols - c);
    store(sums.pixels + c, pixels, cols - c);
    for (int side = 0; side < 2; ++side) store(sums.energy[side] + c, energy[side], cols - c);
    store(sums.magnitude + c, magnitude, cols - c);
  }
}

Index find_outstanding(const CellRows<const float>& cells, Index cols, int side, const float* least,
                       const float* sieve, Index* found) {
  Index count = 0;
  for (Index c = 0; c < cols; c += kLanes) {
    const Floats peak = load(cells.peak[side][0] + c);
    unsigned bits = ~greater_bits(load(least + c), peak) & ((1u << kLanes) - 1);
    if (!bits) continue;
    const auto ring = [&](Source energy) {
      const auto at = [&](Index r, Index i) { return load(energy[r] + c + i); };
      Floats total{};
#pragma GCC unroll 4
      for (Index i = -2; i < 2; ++i) total += (at(-2, i) + at(i, 2)) + (at(2, -i) + at(-i, -2));
      return total;
    };
    const Floats energy = ring(cells.energy[side]) + kOtherSideWeight * ring(cells.energy[1 - side]);
    for (bits &= ~greater_bits(load(sieve + c) * energy, peak * peak); bits; bits &= bits - 1) {
      if (const Index col = c + __builtin_ctz(bits); col < cols) found[count++] = col;
    }
  }
  return count;
}

RingSums sum_ring(const CellRows<const float>& centre, int outer, int inner) {
  Floats energy[2] = {}, peak[2] = {}, valid{};
  for (int c = -outer; c <= outer; c += kLanes) {
    const Floats distance = abs(lane_numbers() + static_cast<float>(c));
    const Ints within = distance <= static_cast<float>(outer),
               beside = within & (distance > static_cast<float>(inner));
    for (int r = -outer; r <= outer; ++r) {
      const Ints in_ring = r < -inner || r > inner ? within : beside;
      const auto at = [&](Source plane) { return Floats(Ints(load(plane[r] + c)) & in_ring); };
      valid += at(centre.valid);
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side) {
        energy[side] += at(centre.energy[side]);
        peak[side] = max(peak[side], at(centre.peak[side]));
      }
    }
  }
  return {{sum(energy[0]), sum(energy[1])}, sum(valid), {highest_lane(peak[0]), highest_lane(peak[1])}};
}

}  // namespace

template <>
const NoiseKernels& compiled<NoiseKernels, kIsa>() {
  static constexpr NoiseKernels table{.contrast = contrast,
                                      .second_difference = second_difference,
                                      .summarise_cells = summarise_cells,
                                      .sum_all_cells = sum_all_cells,
                                      .sum_quiet_cells = sum_quiet_cells,
                                      .find_outstanding = find_outstanding,
                                      .sum_ring = sum_ring};
  return table;
}

}  // namespace dimtarget::simd
