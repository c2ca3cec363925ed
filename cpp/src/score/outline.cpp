#include "score/outline.hpp"

#include <cmath>
#include <numeric>

namespace dimtarget {

Outline::Outline(const Pyramid& pyramid, const Candidate& peak, int finest)
    : row(peak.row), col(peak.col), pyramid_(&pyramid), sign_(peak.sign), finest_(finest) {
  find_centre(pyramid[std::max(peak.depth - 1, finest)], peak.depth == finest ? 1 : 2);
  Ring around = sample(4 * peak.sigma, sign_, 0);
  std::ranges::nth_element(around, around.begin() + kRays / 2);
  background = around[kRays / 2];
  height = std::max(top - background, std::sqrt(pyramid.survey().variance_floor()));
  measure_reach(peak.sigma);
}

/// The centroid of what stands above the mean of a small window.
void Outline::find_centre(const Level& level, Index window_radius) {
  const Rect window = Rect::near(level.from_frame(row), level.from_frame(col), window_radius) & level.area();
  float mean = 0, mass = 0, down = 0, across = 0;
  top = window.area() > 0 ? -kValueLimit : 0;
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

/// Reads the level whose pixels are about as far apart as the rays.
Ring Outline::sample(float distance, float gain, float offset) const {
  int depth = finest_;
  while (depth + 1 < pyramid_->depths() && distance >= 6 << depth) ++depth;
  const Level& level = (*pyramid_)[depth];
  const Circle circle{static_cast<float>(level.from_frame(row)), static_cast<float>(level.from_frame(col)),
                      distance / (1 << depth), level.pixels.rows() - 1.0f, level.pixels.cols() - 1.0f};
  Ring values;
  score_kernels().sample_circle(level.pixels.at(0, 0), circle, gain, offset, values.data());
  return values;
}

Ring Outline::ring(float distance) const { return sample(distance, sign_ / height, -background / height); }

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
  radius = kRays / std::transform_reduce(reach.begin(), reach.end(), 0.0f, std::plus{}, [&](float length) {
             return 1 / std::max(length, 0.5f * (1 << finest_));
           });
}

}  // namespace dimtarget
