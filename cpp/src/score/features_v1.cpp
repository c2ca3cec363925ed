// The numbers here are part of the file format: stored trees were grown on them.

#include "score/features_v1.hpp"

#include <cstddef>

#include "image/curves.hpp"
#include "image/disc_index.hpp"
#include "image/order.hpp"

namespace dimtarget {
namespace {

constexpr float kLeastScore = 4;  // of the peaks that were ranked

/// Fills one peak's features in order.
class Row {
 public:
  explicit Row(float* values) : next_(reinterpret_cast<std::byte*>(values)) {}

  /// Takes floats, and structs of them.
  template <class... Value>
  void put(const Value&... values) {
    ((next_ = std::ranges::copy(std::as_bytes(std::span(&values, 1)), next_).out), ...);
  }

 private:
  std::byte* next_;
};

/// The contrast of the frame's fourth-strongest spot, or of a later one in proportion if the frame is large.
float fourth_spot(const Level& level, const Cells& cells, float sign) {
  const auto rank =
      static_cast<std::size_t>(4 * std::max(level.valid_pixels() * std::pow(level.pitch() / 512, 2), 1.0));
  std::vector<float> heights(rank, 0);
  cells.area().for_each([&](Index r, Index c) {
    const float height = cells.peaks(r, sign)[c];
    if (height <= 1.5f * cells.peaks(r, -sign)[c]) return;
    const RingSums around = cells.ring(r, c, 1);
    if (std::max(around.peak[side_of(sign)], 1.5f * around.peak[side_of(-sign)]) <= height)
      heights.push_back(height);
  });
  std::ranges::nth_element(heights, heights.begin() + rank - 1, std::greater{});
  return heights[rank - 1];
}

/// The frame as a whole.
struct Overview {
  Overview(const NoiseMap& noise, float sign) : least(std::sqrt(noise.image().survey().variance_floor())) {
    const Plane<float>& pixels = noise.image()[0].pixels;
    std::vector<float> values(512);
    for (Index i = 0; i < std::ssize(values); ++i) {
      const auto [row, col] = scattered_point(i, pixels.rows(), pixels.cols());
      values[i] = sign * pixels[row][col];
    }
    dark = quantile(values, 0.02);
    middle = quantile(values, 0.5);
    bright = quantile(values, 0.98);
    span = image_kernels().highest(pixels.at(0, 0), pixels.rows(), pixels.cols(), sign) - dark + least;
    for (int depth = 0; depth < kFeatureLevels; ++depth) {
      const Cells& cells = noise.contrast(depth).cells;
      RingSums all{};
      cells.area().for_each([&](Index r, Index c) {
        const auto cell = cells.at(r, c);
        all = {{all.energy[0] + *cell.energy[0].data, all.energy[1] + *cell.energy[1].data},
               all.valid + *cell.valid.data,
               {}};
      });
      roughness[depth] = clutter_in(all, sign, 0) + least;
      fourth[depth] = fourth_spot(noise.image()[std::min(depth, noise.depths() - 1)], cells, sign);
    }
  }

  float least, dark, middle, bright, span;
  std::array<float, kFeatureLevels> roughness, fourth;
};

float own_score(const Overview& frame, const Candidate& peak) {
  constexpr std::array<double, 6> kScores{2, 3, 4, 5, 6, 7};
  const auto score_on = [&](std::array<double, 6> heights, double height, double share) {
    for (double& knot : heights) knot = std::log(knot);
    return interpolate(heights, kScores, std::log(std::max(height, 1e-9))) + std::log10(share);
  };
  const Standing& s = peak.standing;
  if (peak.kind != Kind::blob) return score_on({1.7, 3.2, 5.3, 7.7, 10.4, 13.5}, s.over_clutter, 0.4);
  const float response = s.response * std::max(1 - 2.2f * (1 - s.coverage), 0.35f);
  const auto term = [&](float clutter, double weight) {
    return weight * std::log(clutter / response + 0.02);
  };
  const double height = std::exp(-term(s.near, 0.46) - term(s.wide, 0.2) -
                                 term(std::clamp(frame.fourth[peak.depth], 3 * s.wide, 100 * s.wide), 0.34) -
                                 0.42 * (1 - s.isolation));
  return score_on({0.6, 1.33, 2.15, 3.38, 4.87, 7.0}, std::array{1.0, 1.0, 0.9, 0.45}[peak.depth] * height,
                  0.6);
}

/// The measures by which a peak is ranked among the frame's others: its score, height, prominence and mass.
using Merits = std::array<float, 4>;

Merits describe_peak(const NoiseMap& noise, const Overview& frame, const Candidate& peak, Row& row) {
  const Outline spot(noise.image(), peak, 0);
  const Features f = describe(noise, peak, spot, 0);
  const float score = std::max(own_score(frame, peak), 1.0f);
  row.put(score, f.sigma, f.radius_over_sigma, f.extent, f.circles[0], f.circles[1], f.circles[2],
          f.near_prominence, f.circles[3], f.circles[4], f.prominence, f.circles[5], f.circles[6],
          f.highest_valley, f.footings, f.sharpness);
  for (int depth = 0; depth < kFeatureLevels; ++depth)
    row.put(f.contrasts[depth], f.contrasts[depth].peak * spot.height / frame.roughness[depth]);
  const float range = frame.bright - frame.dark + frame.least;
  row.put(f.border, f.border_over_radius, spot.height / range, spot.height / frame.span,
          (spot.top - frame.dark) / frame.span, (spot.top - frame.middle) / range,
          (spot.background - frame.dark) / range, (spot.top - frame.bright) / spot.height);
  const float prominence = spot.height * std::max(f.prominence, 0.01f), mass = prominence * spot.radius;
  row.put(prominence / frame.roughness[0], prominence / frame.roughness[2], prominence / frame.span,
          mass / frame.roughness[1], mass / frame.span);
  return {score, spot.height, prominence, mass};
}

/// Adds what the other scans make of each peak's place. Returns the peaks that lead there.
std::vector<Index> describe_support(std::span<const Candidate> peaks, std::span<const Merits> merits,
                                    std::span<Row> rows) {
  DiscIndex places;
  for (const Candidate& peak : peaks) places.add(peak.row, peak.col, 24);
  std::vector<Index> leaders;
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    const Candidate& peak = peaks[i];
    std::array<float, kFeatureLevels + 1> support{};
    float neighbour = 0;
    places.for_each_at(peak.row, peak.col, [&](Index j) {
      const Candidate& other = peaks[j];
      const double distance = std::hypot(peak.row - other.row, peak.col - other.col);
      if (distance > 24 || merits[j][0] < kLeastScore) return;
      const bool same = distance <= 1 + std::max(peak.sigma, other.sigma);
      float& best = same ? support[other.kind == Kind::blob ? other.depth : kFeatureLevels] : neighbour;
      best = std::max(best, merits[j][0]);
    });
    rows[i].put(support, std::ranges::max(support), neighbour);
    if (merits[i][0] >= std::max(std::ranges::max(support), kLeastScore)) leaders.push_back(i);
  }
  if (leaders.empty()) leaders.push_back(0);
  return leaders;
}

/// Each merit over that of the frame's first, third and tenth spot, and how many spots come near it.
void describe_ranks(std::span<const Merits> merits, std::span<const Index> leaders, Index pixels,
                    std::span<Row> rows) {
  const float frames = std::max(pixels / (640.0f * 512), 1.0f);
  for (std::size_t merit = 0; merit < Merits{}.size(); ++merit) {
    std::vector<float> values;
    values.reserve(leaders.size());
    for (const Index i : leaders) values.push_back(merits[i][merit]);
    std::ranges::sort(values, std::greater{});
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const int rank : {1, 3, 10})
        rows[i].put(merits[i][merit] / values[std::min<Index>(rank * frames, std::ssize(values)) - 1]);
      const auto weaker = std::ranges::lower_bound(values, 0.6f * merits[i][merit], std::greater{});
      rows[i].put(std::floor(std::max<Index>(weaker - values.begin() - 1, 0) / frames));
    }
  }
}

}  // namespace

Array<float> describe_v1(const NoiseMap& noise, std::span<const Candidate> peaks) {
  Array<float> features({std::ssize(peaks), kFeaturesV1}, 0);
  if (peaks.empty()) return features;
  const Overview frame(noise, peaks[0].sign);
  std::vector<Row> rows;
  std::vector<Merits> merits;
  merits.reserve(peaks.size());
  for (Index i = 0; i < std::ssize(peaks); ++i)
    merits.push_back(describe_peak(noise, frame, peaks[i], rows.emplace_back(features.row(i))));
  describe_ranks(merits, describe_support(peaks, merits, rows), noise.image()[0].valid_pixels(), rows);
  return features;
}

}  // namespace dimtarget
