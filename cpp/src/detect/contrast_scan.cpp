#include "detect/contrast_scan.hpp"

#include <cmath>

#include "image/parallel.hpp"

namespace dimtarget {
namespace {

constexpr float kMatchedSigma = 1.1f;  // the Gaussian spot that the contrast answers to best

Tiling cell_tiles(const ContrastMap& map) { return {map.cells().rows, map.cells().cols, 16, 512}; }

/// A pixel whose contrast tops its neighbours'.
struct Summit {
  Index row, col;
  float height;
  float ring_variance;  // the mean energy, as cells count it, of 17 x 17 pixels less the central 7 x 7
};

std::optional<Summit> summit_of(const ContrastMap& map, Index cell_row, Index cell_col) {
  thread_local Patch contrast;
  const Rect cell = pixels_of({cell_row, cell_col, 1, 1});
  map.read(cell.grown(1), contrast);
  Index row = cell.row, col = cell.col;
  cell.for_each([&](Index r, Index c) {
    if (contrast(r, c) > contrast(row, col)) row = r, col = c;
  });
  const float height = contrast(row, col);
  bool tops = height > 0;
  Rect::around(row, col, 1).for_each([&](Index r, Index c) { tops &= contrast(r, c) <= height; });
  if (!tops) return {};

  const Rect ring = Rect::around(row, col, 8), hole = Rect::around(row, col, 3);
  map.read(ring, contrast);
  float energy = 0;
  ring.for_each_part_outside(hole, [&](const Rect& part) {
    part.for_each([&](Index r, Index c) {
      const float value = contrast(r, c);
      energy += value * std::max(value, kNegativeWeight * value);
    });
  });
  const Index count = map.level().count_valid(ring) - map.level().count_valid(hole);
  if (count < 7) return {};
  return Summit{row, col, height, energy / count};
}

Candidate candidate_at(const ContrastMap& map, const Summit& summit, double statistic) {
  const Level& level = map.level();
  return {.row = level.to_frame(summit.row),
          .col = level.to_frame(summit.col),
          .statistic = static_cast<float>(statistic),
          .sigma = kMatchedSigma * static_cast<float>(level.pitch()),
          .sign = map.sign()};
}

/// 1 if the level falls by the summit's height in every direction within 4 pixels; 0 on a ridge or a corner.
double isolation(const ContrastMap& map, const Summit& summit) {
  const Plane<float>& pixels = map.level().pixels;
  const auto smoothed = [&](Index down, Index across) {
    const Source x =
        pixels.at(mirror(summit.row + down, pixels.rows()), mirror(summit.col + across, pixels.cols()));
    const auto line = [&](Index r) { return x[r][-1] + 2 * x[r][0] + x[r][1]; };
    return map.sign() * (line(-1) + 2 * line(0) + line(1)) / 16;
  };
  float highest = -HUGE_VALF;
  for (const auto& [a, b] : {std::pair{0, 4}, {2, 4}, {3, 3}, {4, 2}}) {
    for (const auto& [down, across] : {std::pair{a, b}, {b, -a}, {-a, -b}, {-b, a}}) {
      if (map.level().has(summit.row + down, summit.col + across))
        highest = std::max(highest, smoothed(down, across));
    }
  }
  return std::clamp((smoothed(0, 0) - highest) / summit.height, 0.0f, 1.0f);
}

/// The contrast of the frame's fourth-strongest spot, or of a later one in proportion if the frame is large.
/// Edges and dark lines, whose lobes are as deep as they are high, do not count.
float rival_height(const ContrastMap& map, Threads threads) {
  const Index rank = 4 * std::max(map.level().valid_pixels() * std::pow(map.level().pitch() / 512, 2), 1.0);
  const Rect cells = map.cells();
  const Tiling strips(cells.rows, cells.cols, std::max<Index>(cells.rows / 4, 32), cells.cols);
  auto heights =
      collect_from_tiles<float>(strips, threads, [&](const Rect& strip, std::vector<float>& highest) {
        highest.assign(rank, 0);  // a heap, with the lowest first
        strip.for_each([&](Index row, Index col) {
          const float height = map.high[row][col];
          if (height <= std::max(highest.front(), -1.5f * map.low[row][col])) return;
          bool is_spot = true;
          Rect::around(row, col, 1).for_each([&](Index r, Index c) {
            is_spot &= std::max(map.high[r][c], -1.5f * map.low[r][c]) <= height;
          });
          if (!is_spot) return;
          std::ranges::pop_heap(highest, std::greater{});
          highest.back() = height;
          std::ranges::push_heap(highest, std::greater{});
        });
      });
  std::ranges::nth_element(heights, heights.begin() + rank - 1, std::greater{});
  return heights[rank - 1];
}

/// Sums each cell's 13 x 13 window less the central 3 x 3. The parts are added, since a difference of sums
/// would lose the surroundings of a very bright target to rounding.
void sum_surroundings(const Plane<float>& cells, const Rect& tile, Patch& sums) {
  constexpr Index kRadius = ContrastMap::kCellMargin, kSide = 2 * kRadius + 1;
  const auto hollow = [](Shape shape) {
    Image weights(std::move(shape), 1);
    std::fill_n(weights.begin() + kRadius - 1, 3, 0);
    return weights;
  };
  static const Image above_and_below = hollow({kSide, 1}), across({1, kSide}, 1);
  static const Image level_with({3, 1}, 1), beside = hollow({1, kSide});
  thread_local Patch columns, sides;
  columns.cover({tile.row, tile.col - kRadius, tile.rows, tile.cols + 2 * kRadius});
  sums.cover(tile);
  sides.cover(tile);
  correlate_centred(cells, above_and_below, columns.area(), columns);
  correlate_centred(columns, across, tile, sums);
  correlate_centred(cells, level_with, columns.area(), columns);
  correlate_centred(columns, beside, tile, sides);
  for (Index r = tile.row; r < tile.bottom(); ++r) {
    float* sum = sums.at(r, tile.col).data;
    std::transform(sum, sum + tile.cols, sides.at(r, tile.col).data, sum, std::plus{});
  }
}

}  // namespace

Candidates scan_contrast_in_noise(const ContrastMap& map, const Noise& noise, bool guarded, double least,
                                  Threads threads) {
  // Gaussian contrast has an energy of 0.6 variances, and a ring seldom measures 1.6 times the deviation.
  const double guard = guarded ? 1 / (0.6 * 1.6 * 1.6) : 0;
  const float gate = least * noise.deviation;
  return collect_from_tiles<Candidate>(cell_tiles(map), threads, [&](const Rect& tile, Candidates& found) {
    tile.for_each([&](Index r, Index c) {
      if (map.high[r][c] < gate) return;
      if (const auto summit = summit_of(map, r, c)) {
        const double deviation = std::max(noise.deviation, std::sqrt(guard * summit->ring_variance));
        const double height = (summit->height - map.side_lobe(r, c, 1, noise.deviation)) / deviation;
        if (height >= least) found.push_back(candidate_at(map, *summit, height));
      }
    });
  });
}

// The weights come from a logistic fit of targets against false peaks on real infrared frames. The frame's
// other spots matter because clutter that holds a few spots tends to hold more.
Candidates scan_contrast_in_clutter(const ContrastMap& map, double least_variance, double least,
                                    Threads threads) {
  constexpr float kSlack = 1.7f;  // the statistic is held to this times the cells' estimate, which gates it
  const float rival = rival_height(map, threads);
  const float floor = 21 * least_variance;  // that of noise of half a quantisation step
  const float gate = std::pow(least / kSlack, 3);
  const float sieve = std::pow(3 * gate, 2.0f / 3);  // what the gate asks of (height / wide)^2 at the least
  const auto global_for = [&](float wide) { return std::clamp(rival, 3 * wide, 100 * wide); };
  const auto blend = [&](const Summit& summit, std::optional<float> further) {
    const float near = std::sqrt(summit.ring_variance + floor), wide = further.value_or(near);
    const auto term = [&](float clutter, double weight) {
      return weight * std::log(clutter / summit.height + 0.02);
    };
    return std::exp(-term(near, 0.46) - term(wide, 0.2) - term(global_for(wide), 0.34) -
                    0.42 * (1 - isolation(map, summit)));
  };
  return collect_from_tiles<Candidate>(cell_tiles(map), threads, [&](const Rect& tile, Candidates& found) {
    thread_local Patch energy, count;
    sum_surroundings(map.energy, tile, energy);
    sum_surroundings(map.valid, tile, count);
    for (Index r = tile.row; r < tile.bottom(); ++r) {
      const float *highs = map.high[r] + tile.col, *energies = energy.at(r, tile.col).data,
                  *counts = count.at(r, tile.col).data;
      for (Index i = 0; i < tile.cols; ++i) {
        if (highs[i] * std::abs(highs[i]) * (counts[i] + 1) < sieve * (energies[i] + floor * counts[i]))
          continue;
        const float wide = std::sqrt(energies[i] / std::max(counts[i], 1.0f) + floor);
        const float estimate = highs[i] * highs[i] * highs[i] / (wide * wide * global_for(wide));
        const auto summit = estimate < gate ? std::nullopt : summit_of(map, r, tile.col + i);
        if (!summit || map.extreme_near(r, tile.col + i, -1) > 4 * summit->height)
          continue;  // a dark spot's lobe
        const double statistic = blend(*summit, counts[i] < 16 ? std::nullopt : std::optional(wide));
        found.push_back(
            candidate_at(map, *summit, std::min<double>(statistic, kSlack * std::cbrt(estimate))));
      }
    }
  });
}

}  // namespace dimtarget
