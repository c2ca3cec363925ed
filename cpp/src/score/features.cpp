#include "score/features.hpp"

#include <Eigen/Core>
#include <cstring>

#include "score/neighbours.hpp"

namespace dimtarget {
namespace {

using Values = Eigen::Array<float, kRays, 1>;

Values opposites(const Values& ring) {
  Values turned;
  turned << ring.tail<kRays / 2>(), ring.head<kRays / 2>();
  return turned;
}

Features::Extent extent_of(const Outline& spot, float pitch) {
  const Values reach = Values(spot.reach.data()) / pitch, widths = reach + opposites(reach) + 0.1f;
  const float radius = spot.radius / pitch;
  return {.radius = radius,
          .narrowest = widths.minCoeff(),
          .widest = widths.maxCoeff(),
          .elongation = widths.maxCoeff() / widths.minCoeff(),
          .longest_ray = reach.maxCoeff() / radius,
          .lopsidedness = ((reach - opposites(reach)).abs() / widths).sum(),
          .flatness = widths[0] / widths[kRays / 4]};
}

void describe_circles(const Outline& spot, Features& features) {
  Values valley = Values::Ones();
  for (std::size_t i = 0; i < kRingRadii.size(); ++i) {
    const Values ring(spot.ring(kRingRadii[i] * spot.radius).data()), opposite = opposites(ring);
    const float mean = ring.mean();
    features.circles[i] = {.mean = mean,
                           .lowest = ring.minCoeff(),
                           .highest = ring.maxCoeff(),
                           .spread = (ring - mean).abs().sum(),
                           .bend = (ring + opposite - 2 * mean).abs().sum(),
                           .ridge = ring.min(opposite).maxCoeff()};
    valley = valley.min(ring);
    if (kRingRadii[i] == 2) features.near_prominence = 1 - valley.maxCoeff();
    if (kRingRadii[i] == 4.5f) features.prominence = 1 - valley.maxCoeff();
  }
  features.highest_valley = valley.maxCoeff();
}

Features::Footing footing_of(const Ring& ring) {
  const auto highest = [&](int ray) {
    return std::max({ring[(ray + kRays - 1) % kRays], ring[ray], ring[ray + 1]});
  };
  return {highest(kRays / 4), highest(3 * kRays / 4), std::max(highest(0), highest(kRays / 2))};
}

Features::Sharpness sharpness_of(const Level& level, const Outline& spot, float sign) {
  const auto [near_row, near_col] = level.nearest(spot.row, spot.col);
  const auto [row, col] =
      level.brightest(Rect::around(near_row, near_col, 1) & level.area(), sign, near_row, near_col);
  const Source corner = level.pixels.at(row - 3, col - 3);
  using Window = Eigen::Array<float, 8, 8>;  // (column, row)
  const Window x = (sign * Eigen::Map<const Window, 0, Eigen::OuterStride<>>(
                               corner.data, Eigen::OuterStride<>(corner.stride)) -
                    spot.background) /
                   spot.height;
  const auto part = [&](Index c, Index r) { return x.block<7, 7>(c, r); };
  const float down = 2 * x(3, 3) - x(3, 2) - x(3, 4), across = 2 * x(3, 3) - x(2, 3) - x(4, 3);
  return {std::min(down, across), std::max(down, across), part(0, 0).minCoeff(),
          (part(0, 0) - part(1, 0) - part(0, 1) + part(1, 1)).abs().sum()};
}

/// The highest peak that two opposite cells of a square ring both reach. A line need not pass through the
/// middle of the centre cell, so one side has a cell of leeway.
template <int kRadius>
float line_through(Source centre) {
  constexpr int kHalf = 4 * kRadius;
  std::array<float, 2 * kHalf + 1> ring{};
  for (int i = 0; i < 2 * kRadius; ++i) {
    ring[i] = centre[-kRadius][i - kRadius];
    ring[i + kHalf / 2] = centre[i - kRadius][kRadius];
    ring[i + kHalf] = centre[kRadius][kRadius - i];
    ring[i + 3 * kHalf / 2] = centre[kRadius - i][-kRadius];
  }
  ring.back() = ring.front();
  float highest = 0;
  for (int i = 0; i < kHalf; ++i)
    highest = std::max(
        highest, std::min(ring[i], std::max({ring[i + kHalf - 1], ring[i + kHalf], ring[i + kHalf + 1]})));
  return highest;
}

/// Of one value for each region, within `radius` regions of a pixel's. The sums are over their number.
Spread mean_around(const Regions& regions, const Plane<float>& values, Index row, Index col, Index radius) {
  const Index own = regions.index_at(row, col);
  const Rect window = Rect::around(own / regions.across(), own % regions.across(), radius) &
                      Rect{0, 0, values.rows(), values.cols()};
  const Spread all = score_kernels().spread(values.at(window.row, window.col), window.rows, window.cols, 0);
  return {all.sum / window.area(), all.squares / window.area(), all.lowest, all.highest};
}

/// Returns the noise of the level's contrast.
float describe_level(const NoiseMap& noise, int depth, const Outline& spot, float sign, float finer_noise,
                     Features::Contrast& contrast, Features::Background& background) {
  const float least = std::sqrt(noise.image().survey().variance_floor());
  const Contrast& map = noise.contrast(depth);
  const auto [row, col] = noise.image()[std::min(depth, noise.depths() - 1)].nearest(spot.row, spot.col);
  const auto ring = [&](int outer, int inner) {
    return map.cells.ring(row / kCell, col / kCell, outer, inner);
  };
  const RingSums far = ring(5, 1);
  const int own = side_of(sign), other = side_of(-sign);
  const Source peaks = map.cells.at(row / kCell, col / kCell).peak[own];
  const float peak = std::max(peaks[0][0], least);
  contrast = {.peak = peak / spot.height,
              .lobe = -ring(1, -1).peak[other] / peak,
              .over_near = peak / (clutter_in(ring(2, 1), sign, 0) + least),
              .over_far = peak / (clutter_in(far, sign, 0) + least),
              .over_strongest = peak / (far.peak[own] + least)};
  const Region& region = map.regions.at(row, col);
  const Spread dips = mean_around(map.regions, map.regions.tops(-sign), row, col, 2);
  background = {.over_noise = peak / region.deviation,
                .over_dips = peak / (std::sqrt(far.energy[other] / std::max(far.valid, 1.0f)) + least),
                .over_deepest = peak / (far.peak[other] + least),
                .line = {line_through<2>(peaks) / peak, line_through<4>(peaks) / peak},
                .over_dips_around = peak / (dips.sum + least),
                .over_deepest_around = peak / (dips.highest + least),
                .over_finer = region.deviation / finer_noise,
                .quiet_share = region.quiet_share,
                .alike_share = region.alike_share,
                .skew = sign * region.skew,
                .imbalance = sign * region.imbalance,
                .excess = region.excess};
  return region.deviation;
}

Features::Surroundings surroundings_of(const Level& level, Index radius, const Outline& spot, float sign) {
  const auto [row, col] = level.nearest(spot.row, spot.col);
  const Rect window = Rect::around(row, col, radius) & level.area();
  const Spread values = score_kernels().spread(level.pixels.at(window.row, window.col), window.rows,
                                               window.cols, sign * spot.background);
  const float mean = values.sum / window.area(), least = 1e-3f * spot.height;
  const float range = values.highest - values.lowest + least,
              highest = sign > 0 ? values.highest : -values.lowest;
  return {.over_spread =
              spot.height / (std::sqrt(std::max(values.squares / window.area() - mean * mean, 0.0f)) + least),
          .over_range = spot.height / range,
          .top_over_highest = 1 - highest / spot.height,
          .background_rank = 1 - highest / range};
}

Features::Roughness roughness_of(const NoiseMap& noise, int depth, Index radius, const Outline& spot,
                                 float prominence) {
  const Regions& regions = noise.contrast(depth).regions;
  const auto [row, col] = noise.image()[depth].nearest(spot.row, spot.col);
  const Spread mean = mean_around(regions, regions.deviations(), row, col, radius);
  return {prominence / mean.sum, prominence / std::sqrt(mean.squares), prominence / mean.highest};
}

}  // namespace

Features describe(const NoiseMap& noise, const Candidate& peak, const Outline& spot, int finest) {
  const Pyramid& image = noise.image();
  const Standing& standing = peak.standing;
  const float pitch = 1 << finest;
  Features features{};
  features.first_score = peak.first_score;
  features.over_clutter = standing.over_clutter;
  features.over_near = standing.response / standing.near;
  features.over_wide = standing.response / standing.wide;
  features.over_noise = standing.response / standing.noise.deviation;
  features.isolation = standing.isolation;
  features.company = standing.company;
  features.coverage = standing.coverage;
  features.noise_share = standing.noise.share;
  features.lawfulness = noise.lawfulness(spot.row, spot.col);
  features.sigma = peak.sigma / pitch;
  features.radius_over_sigma = spot.radius / peak.sigma;

  features.extent = extent_of(spot, pitch);
  describe_circles(spot, features);
  features.footings = {footing_of(spot.ring(2.5f * spot.radius)), footing_of(spot.ring(6 * spot.radius))};
  features.sharpness = sharpness_of(image[finest], spot, peak.sign);

  const Region& grain = noise.grain(spot.row, spot.col);
  const float prominence = prominence_of(spot, features);
  float deviation = grain.deviation / pitch;
  features.height_over_grain = spot.height / deviation;
  features.grain_excess = grain.excess;
  for (int i = 0; i < kFeatureLevels; ++i) {
    deviation = describe_level(noise, finest + i, spot, peak.sign, deviation, features.contrasts[i],
                               features.backgrounds[i]);
    if (i % 2) continue;
    features.roughness[i / 2] =
        roughness_of(noise, std::min(finest + i, noise.depths() - 1), i == 0 ? 7 : 2, spot, prominence);
    features.prominence_over_noise[i / 2] = prominence / deviation;
    features.mass_over_noise[i / 2] = prominence / deviation * features.extent.radius;
  }
  const Level& coarsest = image[std::min(finest + kFeatureLevels, noise.depths()) - 1];
  features.surroundings = {surroundings_of(coarsest, 4, spot, peak.sign),
                           surroundings_of(coarsest, 12, spot, peak.sign),
                           surroundings_of(coarsest, 28, spot, peak.sign)};

  const Rect area = image[0].area();
  const auto from_ends = [](float position, Index length) {
    return length > 1 ? std::min(position, length - 1 - position) : HUGE_VALF;
  };
  features.border =
      std::min(std::min(from_ends(spot.row, area.rows), from_ends(spot.col, area.cols)) / pitch, 24.0f);
  features.border_over_radius = std::min(features.border / features.extent.radius, 6.0f);
  return features;
}

Array<float> describe(const NoiseMap& noise, std::span<const Candidate> peaks, bool sized, Threads threads) {
  std::vector<Outline> spots(peaks.size());
  std::vector<Features> features(peaks.size());
  for_each_tile({std::ssize(peaks), 1, 16}, threads, [&](const Rect& batch) {
    for (Index i = batch.row; i < batch.bottom(); ++i) {
      const int finest = sized ? std::max(peaks[i].depth - 1, 0) : 0;
      spots[i] = Outline(noise.image(), peaks[i], finest);
      features[i] = describe(noise, peaks[i], spots[i], finest);
    }
  });
  describe_neighbours(noise.image()[0].area(), peaks, spots, features, threads);
  Array<float> rows({std::ssize(peaks), kFeatures});
  for (Index i = 0; i < rows.rows(); ++i) std::memcpy(rows.row(i), &features[i], sizeof(Features));
  return rows;
}

}  // namespace dimtarget
