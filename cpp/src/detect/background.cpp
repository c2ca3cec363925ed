#include "detect/background.hpp"

#include <cmath>
#include <numeric>

namespace dimtarget {
namespace {

constexpr double kFewestSamples = 16;

float extreme(const ContrastMap& map, Index r, Index c) { return std::max(map.high[r][c], -map.low[r][c]); }

/// Whether a spot explains why a cell's contrast exceeds `limit` in the direction of `sign`: as
/// its peak or as its side lobe. A ridge's contrast is only twice its lobes, and an edge's the same.
bool due_to_spot(const ContrastMap& map, Index row, Index col, float sign, double limit, double deviation) {
  const float contrast = sign > 0 ? map.high[row][col] : -map.low[row][col];
  return map.extreme_near(row, col, sign) > 3 * map.extreme_near(row, col, -sign) ||
         contrast < limit + map.side_lobe(row, col, sign, deviation);
}

/// The most of `count` normal values that may lie above `height` without casting doubt on their law.
double allowance(double count, double height) {
  const double expected = count * std::erfc(height / std::sqrt(2.0)) / 2;
  return 1.2 * expected + 4 * std::sqrt(expected) + 1;
}

}  // namespace

bool SteadyLevel::is_plain(Index cell_row, Index cell_col) const {
  const Rect cell = pixels_of({cell_row, cell_col, 1, 1}) & map->level().area();
  if (map->valid[cell_row][cell_col] < cell.area() ||
      map->samples[cell_row * map->cells().cols + cell_col] == 0)
    return false;
  float loudest = 0;
  Rect::around(cell_row, cell_col, 1).for_each([&](Index r, Index c) {
    loudest = std::max(loudest, extreme(*map, r, c));
  });
  return loudest < 6 * (noise.deviation + noise.quantum);
}

// Counts and targets lengthen one tail; clutter lengthens both.
bool has_gaussian_tails(const ContrastMap& map, const Noise& noise) {
  if (noise.samples < kFewestSamples) return false;
  const Rect cells = map.cells();
  for (const double height : {3.5, 4.5}) {
    const double allowed = allowance(noise.samples * kCell * kCell, height);
    const float limit = height * noise.deviation + noise.quantum;
    const auto too_many = [&](const Plane<float>& tail, float sign) {
      Index count = 0;
      for (Index r = 0; r < cells.rows; ++r) {
        for (Index c = 0; c < cells.cols; ++c) {
          if (sign * tail[r][c] > limit && !due_to_spot(map, r, c, sign, limit, noise.deviation) &&
              ++count > allowed)
            return true;
        }
      }
      return false;
    };
    if (too_many(map.low, -1) && too_many(map.high, 1)) return false;
  }
  return true;
}

bool has_gaussian_tails(std::span<const float> responses, const Noise& noise) {
  for (const double height : {2.75, 3.5}) {
    const auto too_many = [&](float sign) {
      const float limit = height * noise.deviation + noise.quantum;
      return std::ranges::count_if(responses, [&](float x) { return sign * x > limit; }) >
             allowance(responses.size(), height);
    };
    if (too_many(-1) && too_many(1)) return false;
  }
  return noise.samples >= kFewestSamples;
}

bool shows_lone_counts(const ContrastMap& map) {
  const auto share = [&](float sign) {
    return std::ranges::count_if(map.samples, [&](float x) { return sign * x > 0; });
  };
  return 2 * share(1) < share(-1);
}

bool is_crowded(const ContrastMap& map) {
  // Clutter has dips as deep as its bumps are high. Spots add to the bumps, and a limit keeps a few from
  // counting.
  const Rect cells = map.cells();
  double depth = 0, height = 0;
  for (Index r = 0; r < cells.rows; ++r) depth -= std::reduce(map.low[r], map.low[r] + cells.cols);
  const float limit = 3 * depth / cells.area();
  for (Index r = 0; r < cells.rows; ++r) {
    height += std::transform_reduce(map.high[r], map.high[r] + cells.cols, 0.0f, std::plus{},
                                    [&](float x) { return std::min(x, limit); });
  }
  return cells.area() >= 256 && height > 1.2 * depth;
}

double count_size(const Level& level, const Survey& survey, float sign) {
  if (survey.step < 0.02f) return 0;
  // A pixel less the mean of its 4 neighbours has the moments m2 = 5/4 k2 and m3 = 15/16 k3, and counts of
  // size q have k3 = q k2. Values beyond 6 units are targets or defects.
  double m2 = 0, m3 = 0, n = 0;
  const Rect area = level.area();
  for (Index r = 0; r < area.rows; r += area.area() / 20000 + 1) {
    const Source x = level.pixels.at(r, 0);
    for (Index c = 0; c < area.cols; ++c) {
      const float d = sign * (x[0][c] - 0.25f * (x[-1][c] + x[1][c] + x[0][c - 1] + x[0][c + 1]));
      if (std::abs(d) > 6) continue;
      m2 += d * d;
      m3 += d * d * d;
      n += 1;
    }
  }
  const bool significant = m3 > 3.5 * std::sqrt(6 * m2 * m2 * m2) / n;
  return significant && m3 > 0.375 * survey.step * m2 ? survey.step : 0;
}

}  // namespace dimtarget
