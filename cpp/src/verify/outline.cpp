#include "verify/outline.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace dimtarget::verify {
namespace {

const Ring kCosines = [] {
  Ring cosines;
  for (int i = 0; i < kRays; ++i) cosines[i] = std::cos(2 * std::numbers::pi * i / kRays);
  return cosines;
}();

}  // namespace

Outline::Outline(const Pyramid& pyramid, const Candidate& peak)
    : row(peak.row), col(peak.col), pyramid_(pyramid), sign_(peak.sign) {
  find_centre(pyramid[std::max(peak.depth - 1, 0)], peak.depth == 0 ? 1 : 2);
  Ring around = sample(4 * peak.sigma);
  std::ranges::nth_element(around, around.begin() + kRays / 2);
  background = around[kRays / 2];
  height = std::max(top - background, std::sqrt(pyramid.survey().variance_floor()));
  measure_reach(peak.sigma);
}

/// The centroid of what stands above the mean of a small window.
void Outline::find_centre(const Level& level, Index window_radius) {
  const Rect window =
      Rect::around(std::lround(level.from_frame(row)), std::lround(level.from_frame(col)), window_radius) &
      level.area();
  float mean = 0, mass = 0, down = 0, across = 0;
  top = -kValueLimit;
  window.for_each([&](Index r, Index c) {
    mean += sign_ * level.pixels[r][c] / window.area();
    top = std::max(top, sign_ * level.pixels[r][c]);
  });
  window.for_each([&](Index r, Index c) {
    const float weight = std::max(sign_ * level.pixels[r][c] - mean, 0.0f);
    mass += weight;
    down += weight * (r - window.row);
    across += weight * (c - window.col);
  });
  if (mass == 0) return;
  row = level.to_frame(window.row + down / mass);
  col = level.to_frame(window.col + across / mass);
}

/// Reads the level whose pixels are about as far apart as the rays. Past the border, the border's values
/// hold.
Ring Outline::sample(float distance) const {
  const Level& level = pyramid_[std::clamp(std::ilogb(distance / 3), 0, pyramid_.depths() - 1)];
  const float centre_row = level.from_frame(row), centre_col = level.from_frame(col);
  const float length = distance / level.pitch();
  const float last_row = level.pixels.rows() - 1, last_col = level.pixels.cols() - 1;
  Ring values;
  for (int i = 0; i < kRays; ++i) {
    const float y = std::clamp(centre_row + length * kCosines[(i + 3 * kRays / 4) % kRays], 0.0f, last_row);
    const float x = std::clamp(centre_col + length * kCosines[i], 0.0f, last_col);
    const Index r = y, c = x;
    const Source corner = level.pixels.at(r, c);
    const auto along = [&](Index line) {
      return corner[line][0] + (x - c) * (corner[line][1] - corner[line][0]);
    };
    values[i] = sign_ * (along(0) + (y - r) * (along(1) - along(0)));
  }
  return values;
}

Ring Outline::ring(float distance) const {
  Ring values = sample(distance);
  for (float& value : values) value = (value - background) / height;
  return values;
}

void Outline::measure_reach(float sigma) {
  constexpr std::array kSteps{0.6f, 1.2f, 1.9f, 2.8f, 4.0f, 6.0f};
  const float farthest = kSteps.back() * sigma;
  reach.fill(farthest);
  Ring inner;
  inner.fill(1);
  float from = 0;
  for (const float step : kSteps) {
    const float to = step * sigma;
    const Ring outer = ring(to);
    for (int i = 0; i < kRays; ++i) {
      if (reach[i] == farthest && outer[i] < 0.5f)
        reach[i] = from + (to - from) * (inner[i] - 0.5f) / (inner[i] - outer[i]);
    }
    if (std::ranges::max(reach) < farthest) break;
    inner = outer;
    from = to;
  }
  // The harmonic mean, which a ray that runs along a ridge hardly moves.
  radius = kRays / std::transform_reduce(reach.begin(), reach.end(), 0.0f, std::plus{},
                                         [](float length) { return 1 / std::max(length, 0.5f); });
}

}  // namespace dimtarget::verify
