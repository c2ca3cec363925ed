#include "verify/features.hpp"

#include <cmath>
#include <numeric>

#include "image/disc_index.hpp"
#include "image/order.hpp"
#include "image/parallel.hpp"
#include "verify/outline.hpp"

namespace dimtarget::verify {
namespace {

constexpr int kLevels = 4;
constexpr int kScans = kLevels + 1;  // the matched filter, and each level's contrast

/// Fills one peak's features in order.
class Row {
 public:
  explicit Row(float* values) : next_(values) {}

  template <class... Value>
  void put(Value... values) {
    ((*next_++ = values), ...);
  }

 private:
  float* next_;
};

/// The measures by which a peak is ranked among the frame's others.
enum Merit { kScore, kHeight, kProminence, kMass, kMerits };
using Merits = std::array<float, kMerits>;

/// The frame as a whole.
struct Overview {
  explicit Overview(const Searched& frame);

  float span() const { return brightest - dark + least; }

  float dark, middle, bright, brightest;
  float least;                           // the smallest contrast that counts
  std::array<float, kLevels> roughness;  // the root of the mean energy
};

const ContrastMap& map_at(const Searched& frame, int depth) {
  return frame.maps[std::min<std::size_t>(depth, frame.maps.size() - 1)];
}

Overview::Overview(const Searched& frame) : least(std::sqrt(frame.pyramid.survey().variance_floor())) {
  const Plane<float>& pixels = frame.pyramid[0].pixels;
  const float sign = frame.maps[0].sign();
  std::vector<float> values(512);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const auto [row, col] = scattered_point(i, pixels.rows(), pixels.cols());
    values[i] = sign * pixels[row][col];
  }
  dark = quantile(values, 0.02);
  middle = quantile(values, 0.5);
  bright = quantile(values, 0.98);
  brightest = image_kernels().highest(pixels.at(0, 0), pixels.rows(), pixels.cols(), sign);
  for (int depth = 0; depth < kLevels; ++depth) {
    const ContrastMap& map = map_at(frame, depth);
    double energy = 0;
    for (Index r = 0; r < map.energy.rows(); ++r)
      energy += std::reduce(map.energy[r], map.energy[r] + map.energy.cols());
    roughness[depth] = std::sqrt(energy / std::max<Index>(map.level().valid_pixels(), 1)) + least;
  }
}

float mean_of(const Ring& ring) { return std::reduce(ring.begin(), ring.end()) / kRays; }

void describe_extent(const Outline& spot, Row& row) {
  Ring widths;
  float lopsided = 0;
  for (int i = 0; i < kRays; ++i) {
    const float opposite = spot.reach[(i + kRays / 2) % kRays];
    widths[i] = spot.reach[i] + opposite + 0.1f;
    lopsided += std::abs(spot.reach[i] - opposite) / widths[i];
  }
  const auto [narrowest, widest] = std::ranges::minmax(widths);
  row.put(spot.radius, narrowest, widest, widest / narrowest, std::ranges::max(spot.reach) / spot.radius,
          lopsided, widths[0] / widths[kRays / 4]);
}

/// Rings at multiples of the spot's own radius. Returns its prominence: the least drop along any ray.
float describe_rings(const Outline& spot, Row& row) {
  Ring valley;
  valley.fill(1);
  float prominence = 0;
  for (const float multiple : {0.6f, 1.4f, 2.0f, 3.0f, 4.5f, 7.0f, 12.0f}) {
    const Ring ring = spot.ring(multiple * spot.radius);
    const float mean = mean_of(ring);
    float spread = 0, bends = 0, ridge = -HUGE_VALF;
    for (int i = 0; i < kRays; ++i) {
      const float opposite = ring[(i + kRays / 2) % kRays];
      spread += std::abs(ring[i] - mean);
      bends += std::abs(ring[i] + opposite - 2 * mean);  // a slope leaves this at 0
      ridge = std::max(ridge, std::min(ring[i], opposite));
      valley[i] = std::min(valley[i], ring[i]);
    }
    const auto [lowest, highest] = std::ranges::minmax(ring);
    row.put(mean, lowest, highest, spread, bends, ridge);
    if (multiple == 2 || multiple == 4.5f) row.put(prominence = 1 - std::ranges::max(valley));
  }
  row.put(std::ranges::max(valley));
  return std::max(prominence, 0.01f);
}

/// The peak's contrast on one level, against that of the cells near it, of those farther off, and of all.
void describe_contrast(const ContrastMap& map, const Outline& spot, float roughness, float least, Row& row) {
  const Level& level = map.level();
  const auto cell = [&](float position, Index cells) {
    return std::clamp<Index>((level.from_frame(position) + 0.5) / kCell, 0, cells - 1);
  };
  const Index cell_row = cell(spot.row, map.high.rows()), cell_col = cell(spot.col, map.high.cols());
  const Rect own = Rect::around(cell_row, cell_col, 1);
  float low = 0, rival = 0, energy = 0, count = 0;
  own.for_each([&](Index r, Index c) { low = std::min(low, map.low[r][c]); });
  own.grown(4).for_each_part_outside(own, [&](const Rect& part) {
    part.for_each([&](Index r, Index c) {
      rival = std::max(rival, map.high[r][c]);
      energy += map.energy[r][c];
      count += map.valid[r][c];
    });
  });
  const float high = std::max(map.high[cell_row][cell_col], least);
  row.put(high / spot.height, low / high, high / (std::sqrt(map.energy_around(cell_row, cell_col)) + least),
          high / (std::sqrt(energy / std::max(count, 1.0f)) + least), high / (rival + least),
          high / roughness);
}

void describe_place(const Outline& spot, const Rect& area, const Overview& frame, Row& row) {
  const float border =
      std::min({spot.row, spot.col, area.rows - 1 - spot.row, area.cols - 1 - spot.col, 24.0f});
  const float range = frame.bright - frame.dark + frame.least, span = frame.span();
  row.put(border, std::min(border / spot.radius, 6.0f), spot.height / range, spot.height / span,
          (spot.top - frame.dark) / span, (spot.top - frame.middle) / range,
          (spot.background - frame.dark) / range, (spot.top - frame.bright) / spot.height);
}

/// What only single pixels show: a defect is sharper than any optics, and sharpening leaves a dark rim.
void describe_pixels(const Level& level, const Outline& spot, float sign, Row& row) {
  const auto at = [&](Index r, Index c) {
    return (sign * level.pixels[r][c] - spot.background) / spot.height;
  };
  const Rect core = Rect::around(std::lround(spot.row), std::lround(spot.col), 1) & level.area();
  Index top = core.row, left = core.col;
  core.for_each([&](Index r, Index c) {
    if (at(r, c) > at(top, left)) top = r, left = c;
  });
  const float peak = at(top, left), down = 2 * peak - at(top - 1, left) - at(top + 1, left),
              across = 2 * peak - at(top, left - 1) - at(top, left + 1);
  float lowest = peak, grain = 0;
  Rect::around(top, left, 3).for_each([&](Index r, Index c) {
    lowest = std::min(lowest, at(r, c));
    grain += std::abs(at(r, c) - at(r + 1, c) - at(r, c + 1) + at(r + 1, c + 1));
  });
  row.put(std::min(down, across), std::max(down, across), lowest, grain);
}

/// Clutter stands on the ground, so what lies below a spot matters more than what lies above.
void describe_footing(const Outline& spot, Row& row) {
  for (const float multiple : {2.5f, 6.0f}) {
    const Ring ring = spot.ring(multiple * spot.radius);
    const auto highest = [&](int ray) {
      return std::max({ring[(ray + kRays - 1) % kRays], ring[ray], ring[ray + 1]});
    };
    row.put(highest(kRays / 4), highest(3 * kRays / 4), std::max(highest(0), highest(kRays / 2)));
  }
}

Merits describe_peak(const Searched& frame, const Overview& overview, const Candidate& peak, Row& row) {
  const Outline spot(frame.pyramid, peak);
  row.put(peak.score, peak.sigma, spot.radius / peak.sigma);
  describe_extent(spot, row);
  const float prominence = spot.height * describe_rings(spot, row), mass = prominence * spot.radius;
  describe_footing(spot, row);
  describe_pixels(frame.pyramid[0], spot, peak.sign, row);
  for (int depth = 0; depth < kLevels; ++depth)
    describe_contrast(map_at(frame, depth), spot, overview.roughness[depth], overview.least, row);
  describe_place(spot, frame.pyramid[0].area(), overview, row);
  row.put(prominence / overview.roughness[0], prominence / overview.roughness[2],
          prominence / overview.span(), mass / overview.roughness[1], mass / overview.span());
  return {peak.score, spot.height, prominence, mass};
}

/// Adds what the other scans make of each peak's place. Returns the peaks that lead there.
std::vector<Index> describe_support(std::span<const Candidate> peaks, std::span<Row> rows) {
  DiscIndex places;
  for (const Candidate& peak : peaks) places.add(peak.row, peak.col, 24);
  std::vector<Index> leaders;
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    const Candidate& peak = peaks[i];
    std::array<float, kScans> support{};
    float neighbour = 0;
    places.for_each_at(peak.row, peak.col, [&](Index j) {
      const Candidate& other = peaks[j];
      const double down = peak.row - other.row, across = peak.col - other.col;
      const double squared = down * down + across * across, same = 1 + std::max(peak.sigma, other.sigma);
      if (squared > 24 * 24) return;
      float& best = squared > same * same ? neighbour : support[other.matched ? kLevels : other.depth];
      best = std::max(best, other.score);
    });
    for (const float score : support) rows[i].put(score);
    rows[i].put(std::ranges::max(support), neighbour);
    if (peak.score >= std::ranges::max(support)) leaders.push_back(i);
  }
  return leaders;
}

/// Each merit over that of the frame's first, third and tenth spot, and how many spots come near it. A large
/// frame counts as several.
void describe_ranks(std::span<const Merits> merits, std::span<const Index> leaders, Index pixels,
                    std::span<Row> rows) {
  const double frames = std::max(pixels / (640.0 * 512), 1.0);
  for (int merit = 0; merit < kMerits; ++merit) {
    std::vector<float> values;
    for (const Index i : leaders) values.push_back(merits[i][merit]);
    std::ranges::sort(values, std::greater{});
    for (const int rank : {1, 3, 10}) {
      const float rival = values[std::min<Index>(rank * frames, std::ssize(values)) - 1];
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i].put(merits[i][merit] / rival);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto weaker = std::ranges::lower_bound(values, 0.6f * merits[i][merit], std::greater{});
      rows[i].put(std::floor(std::max<Index>(weaker - values.begin() - 1, 0) / frames));
    }
  }
}

}  // namespace

Array<float> describe(const Searched& frame, std::span<const Candidate> peaks) {
  constexpr Index kBatch = 32;
  const Index count = std::ssize(peaks);
  Array<float> features({count, kFeatures}, 0);
  if (count == 0) return features;
  std::vector<Row> rows;
  rows.reserve(count);
  for (Index i = 0; i < count; ++i) rows.emplace_back(features.row(i));

  const Overview overview(frame);
  std::vector<Merits> merits(count);
  parallel_for((count + kBatch - 1) / kBatch, frame.threads, [&](Index batch) {
    for (Index i = batch * kBatch; i < std::min(count, (batch + 1) * kBatch); ++i) {
      merits[i] = describe_peak(frame, overview, peaks[i], rows[i]);
    }
  });
  describe_ranks(merits, describe_support(peaks, rows), frame.pyramid[0].valid_pixels(), rows);
  return features;
}

}  // namespace dimtarget::verify
