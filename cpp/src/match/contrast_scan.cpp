#include "match/contrast_scan.hpp"

#include <cmath>

namespace dimtarget {
namespace {

// No clutter is taken to be smaller than noise of half a quantisation step, which is this many least variances.
constexpr float kHalfStep = 21;

// A spot's contrast is about 5 times its side lobes. Noise alone reaches about 3 deviations.
constexpr float kPeakOverLobe = 4.5f, kReachOfNoise = 3;

/// The pixel of a cell whose contrast tops its neighbours', if there is one.
std::optional<std::pair<Index, Index>> summit_of(const Level& level, Index cell_row, Index cell_col, float sign) {
  thread_local Patch contrast;
  const Rect cell = pixels_of({cell_row, cell_col, 1, 1});
  Contrast::read(level, cell.grown(1), contrast);
  Index row = cell.row, col = cell.col;
  float top = 0;
  (cell & level.area()).for_each([&](Index r, Index c) {
    const float value = level.missing[r][c] ? 0 : sign * contrast(r, c);
    if (value > top) top = value, row = r, col = c;
  });
  bool tops = top > 0;
  Rect::around(row, col, 1).for_each([&](Index r, Index c) { tops &= sign * contrast(r, c) <= top || !level.has(r, c); });
  return tops ? std::optional(std::pair(row, col)) : std::nullopt;
}

/// The least that the level falls, in any direction, within 4 pixels of a summit. A neighbour at that distance
/// has a valley before it.
float least_drop(const Level& level, Index row, Index col, float sign) {
  const auto smoothed = [&](Index down, Index across) {
    if (!level.has(row + down, col + across)) return -HUGE_VALF;
    const Source x = level.pixels.at(row + down, col + across);
    const auto line = [&](Index r) { return x[r][-1] + 2 * x[r][0] + x[r][1]; };
    return sign * (line(-1) + 2 * line(0) + line(1)) / 16;
  };
  struct Ray {
    Index down, across, valley_down, valley_across;
  };
  float highest = -HUGE_VALF;
  for (Ray ray : {Ray{0, 4, 0, 3}, Ray{2, 4, 1, 2}, Ray{3, 3, 2, 2}, Ray{4, 2, 2, 1}}) {
    for (int turn = 0; turn < 4; ++turn) {
      if (const float far = smoothed(ray.down, ray.across); far > highest)
        highest = std::max(highest, std::min(far, smoothed(ray.valley_down, ray.valley_across)));
      ray = {ray.across, -ray.down, ray.valley_across, -ray.valley_down};
    }
  }
  return smoothed(0, 0) - highest;
}

class ContrastScan {
 public:
  ContrastScan(const NoiseMap& noise, int depth, float sign, Gate gate, ClutterWeights weights)
      : noise_(noise),
        level_(noise.image()[depth]),
        contrast_(noise.contrast(depth)),
        sign_(sign),
        gate_(gate),
        weights_(weights),
        floor_(kHalfStep * contrast_.resolution.least_variance),
        sieve_(gate.over_clutter / std::pow(kMostNearOverWide, 1 - weights.near)) {}

  void scan_region(Index index, Candidates& found) const {
    const Rect cells = contrast_.regions.cells_of(index), pixels = pixels_of(cells);
    const Noise noise = noise_.in_contrast(level_.depth, pixels.row, pixels.col, sign_);
    const float least = std::max(gate_.normal_value, 0.5f) * noise.deviation;
    for (Index r = cells.row; r < cells.bottom(); ++r) {
      const float* peaks = contrast_.cells.peaks(r, sign_);
      for (Index c = cells.col; c < cells.right(); ++c) {
        if (peaks[c] < least) [[likely]]
          continue;
        if (const auto peak = examine(r, c, {.response = peaks[c], .noise = noise})) found.push_back(*peak);
      }
    }
  }

 private:
  static constexpr float kMostNearOverWide = 3;

  /// The tests go from the cheapest to the dearest.
  std::optional<Candidate> examine(Index cell_row, Index cell_col, Standing standing) const {
    const float response = standing.response;
    const bool gated = standing.noise.share == 0;
    const RingSums near = contrast_.cells.ring(cell_row, cell_col, 2, 1);
    standing.near = clutter_in(near, sign_, floor_);
    if (gated && response < sieve_ * standing.near) return {};
    const RingSums wide = contrast_.cells.ring(cell_row, cell_col, Contrast::kCellMargin, 1);
    standing.wide = std::max(clutter_in(wide, sign_, floor_), standing.near / kMostNearOverWide);
    standing.over_clutter = response / (standing.wide * std::pow(standing.near / standing.wide, weights_.near));
    if (near.valid < 7 || (gated && standing.over_clutter < gate_.over_clutter)) return {};

    const float opposite = contrast_.cells.ring(cell_row, cell_col, 2).peak[side_of(-sign_)];
    const auto summit = opposite > 4 * response ? std::nullopt : summit_of(level_, cell_row, cell_col, sign_);
    if (!summit) return {};
    const auto [row, col] = *summit;
    const Rect window = Rect::around(row, col, Contrast::kReach);
    standing.isolation = std::clamp(least_drop(level_, row, col, sign_) / response, 0.0f, 1.0f);
    standing.coverage = static_cast<float>(level_.count_valid(window)) / level_.largest_overlap(window.rows);

    // At a border, half an edge or a slope looks like a blob, and real frames have odd first rows.
    const float damping = std::max(1 - 2.2f * (1 - standing.coverage), 0.35f);
    const float lobe = std::max(opposite - kReachOfNoise * standing.noise.deviation, 0.0f) / kPeakOverLobe;
    standing.over_clutter *= damping * std::exp(weights_.isolation * (standing.isolation - 1));
    standing.over_noise = (response - lobe) * damping * std::min(2 * standing.isolation, 1.0f);
    return Candidate{.kind = Kind::blob,
                     .depth = level_.depth,
                     .row = level_.to_frame(row),
                     .col = level_.to_frame(col),
                     .sigma = kContrastSigma * static_cast<float>(level_.pitch()),
                     .sign = sign_,
                     .standing = standing};
  }

  const NoiseMap& noise_;
  const Level& level_;
  const Contrast& contrast_;
  float sign_;
  Gate gate_;
  ClutterWeights weights_;
  float floor_, sieve_;
};

}  // namespace

Candidates scan_contrast(const NoiseMap& noise, int depth, float sign, Gate gate, ClutterWeights weights,
                         Threads threads) {
  const ContrastScan scan(noise, depth, sign, gate, weights);
  return collect_from_tiles<Candidate>({noise.contrast(depth).regions.size(), 1, 64}, threads,
                                       [&](const Rect& part, Candidates& found) {
                                         for (Index i = part.row; i < part.bottom(); ++i) scan.scan_region(i, found);
                                       });
}

}  // namespace dimtarget
