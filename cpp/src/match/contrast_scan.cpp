#include "match/contrast_scan.hpp"

#include <cmath>
#include <span>

#include "image/curves.hpp"

namespace dimtarget {
namespace {

// No clutter is taken to be smaller than noise of half a quantisation step, which is this many least
// variances.
constexpr float kHalfStep = 21;

// A spot's contrast is about 5 times its side lobes. Noise alone reaches about 3 deviations.
constexpr float kPeakOverLobe = 4.5f, kReachOfNoise = 3;

/// The pixel of a cell whose contrast tops its neighbours', if there is one.
std::optional<std::pair<Index, Index>> summit_of(const Level& level, Index cell_row, Index cell_col,
                                                 float sign) {
  thread_local Patch contrast;
  const Rect cell = pixels_of({cell_row, cell_col, 1, 1});
  Contrast::read(level, cell.grown(1), contrast);
  Index row = cell.row, col = cell.col;
  const Source values = contrast.at(cell.row, cell.col);
  const auto at = [&](Index r, Index c) {
    return sign * values[r - cell.row][c - cell.col] * !level.missing[r][c];
  };
  float top = 0;
  cell.for_each([&](Index r, Index c) { top = std::max(top, at(r, c)); });
  cell.for_each([&](Index r, Index c) {
    if (at(r, c) == top) row = r, col = c;
  });
  bool tops = top > 0;
  Rect::around(row, col, 1).for_each([&](Index r, Index c) { tops &= at(r, c) <= top; });
  return tops ? std::optional(std::pair(row, col)) : std::nullopt;
}

static_assert(Level::kMargin >= 4, "a ray may end on any missing pixel of the margin");

/// The least that the level falls, in any direction, within 4 pixels of a summit. A neighbour at that
/// distance has a valley before it.
float least_drop(const Level& level, Index row, Index col, float sign) {
  const auto smoothed = [&](Index down, Index across) {
    if (level.missing[row + down][col + across]) return -HUGE_VALF;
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

  /// Takes one row of regions.
  void scan(Index band, Candidates& found) const {
    constexpr float kRingPixels = 16 * kCell * kCell;
    const Regions& regions = contrast_.regions;
    const Index cols = contrast_.cells.area().cols, first = band * regions.across();
    std::vector<Noise> noise(regions.across());
    std::vector<float> least(cols + kMaxLanes), sieve(least.size());
    for (Index i = 0; i < regions.across(); ++i) {
      const Rect cells = regions.cells_of(first + i);
      noise[i] = noise_.in_contrast(level_.depth, kCell * cells.row, kCell * cells.col, sign_);
      std::fill_n(&least[cells.col], cells.cols, std::max(gate_.normal_value, 0.5f) * noise[i].deviation);
      std::fill_n(&sieve[cells.col], cells.cols,
                  noise[i].share + crowding_in(regions[first + i]) > 0 ? 0 : sieve_ * sieve_ / kRingPixels);
    }
    std::vector<Index> places(cols);
    const Rect cells = regions.cells_of(first);
    for (Index r = cells.row; r < cells.bottom(); ++r) {
      const Index count = noise_kernels().find_outstanding(contrast_.cells.at(r, 0), cols, side_of(sign_),
                                                           least.data(), sieve.data(), places.data());
      for (const Index c : std::span(places).first(count)) {
        const Standing standing{.response = contrast_.cells.peaks(r, sign_)[c],
                                .noise = noise[regions.index_at(0, kCell * c)]};
        if (const auto peak = examine(r, c, standing, crowding_in(regions.at(kCell * r, kCell * c))))
          found.push_back(*peak);
      }
    }
  }

 private:
  static constexpr float kMostNearOverWide = 3;

  /// From 0 to 1. The side lobes of spots hold a quarter of the energy of their peaks, those of ridges a
  /// half, and an edge has as much on both sides. On the coarse levels, any small thing is a spot.
  float crowding_in(const Region& region) const {
    return level_.depth > 1 ? 0 : ramp(sign_ * region.imbalance, 0.35f, 0.75f);
  }

  /// The tests go from the cheapest to the dearest.
  std::optional<Candidate> examine(Index cell_row, Index cell_col, Standing standing, float crowding) const {
    const float response = standing.response;
    const float own_dip = contrast_.cells.peaks(cell_row, -sign_)[cell_col];
    const float deviation = std::sqrt(standing.noise.deviation * standing.noise.deviation + floor_);
    crowding *= ramp(response / deviation, 3.5f, 5.5f) * ramp(own_dip / response, 0.5f, 0.35f);
    const RingSums near = contrast_.cells.ring(cell_row, cell_col, 2, 1);
    standing.near = clutter_in(near, sign_, floor_);
    const bool sieved = standing.noise.share == 0 && response < sieve_ * standing.near;
    if (near.valid < 7 || (sieved && crowding == 0)) return {};

    const float opposite = contrast_.cells.ring(cell_row, cell_col, 2).peak[side_of(-sign_)];
    const auto summit = opposite > 4 * response ? std::nullopt : summit_of(level_, cell_row, cell_col, sign_);
    if (!summit) return {};
    const auto [row, col] = *summit;
    const Rect window = Rect::around(row, col, Contrast::kReach);
    standing.isolation = std::clamp(least_drop(level_, row, col, sign_) / response, 0.0f, 1.0f);
    standing.company = crowding * ramp(standing.isolation, 0.2f, 0.5f);
    if (sieved && standing.company == 0) return {};

    const RingSums wide = contrast_.cells.ring(cell_row, cell_col, Contrast::kCellMargin, 1);
    standing.wide = std::max(clutter_in(wide, sign_, floor_), standing.near / kMostNearOverWide);
    standing.over_clutter = response / weights_.clutter_of(standing);
    standing.coverage = static_cast<float>(level_.count_valid(window)) / level_.largest_overlap(window.rows);

    // At a border, half an edge or a slope looks like a blob, and real frames have odd first rows.
    const float damping = std::max(1 - 2.2f * (1 - standing.coverage), 0.35f);
    standing.side_lobe = std::max(opposite - kReachOfNoise * standing.noise.deviation, 0.0f) / kPeakOverLobe;
    standing.over_clutter *= damping * std::exp(weights_.isolation * (standing.isolation - 1));
    standing.over_noise = (response - standing.side_lobe) * damping * std::min(2 * standing.isolation, 1.0f);
    if (standing.noise.share + standing.company == 0 && standing.over_clutter < gate_.over_clutter) return {};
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
  const Regions& regions = noise.contrast(depth).regions;
  return collect_from_tiles<Candidate>(regions.bands(), threads, [&](const Rect& bands, Candidates& found) {
    for (Index band = bands.row; band < bands.bottom(); ++band) scan.scan(band, found);
  });
}

}  // namespace dimtarget
