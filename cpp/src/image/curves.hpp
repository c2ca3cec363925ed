#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace dimtarget {

/// Where the parabola through three evenly spaced values peaks, in steps from the middle one; 0 if it does
/// not.
inline double parabola_vertex(double before, double middle, double after) {
  const double curvature = 2 * middle - before - after;
  return curvature > 0 ? std::clamp((after - before) / (2 * curvature), -0.5, 0.5) : 0;
}

/// 0 at `zero`, 1 at `one`, straight between them and level beyond.
inline float ramp(float x, float zero, float one) {
  return std::clamp((x - zero) / (one - zero), 0.0f, 1.0f);
}

/// Straight lines through points of rising x, continued beyond both ends.
inline double interpolate(std::span<const double> xs, std::span<const double> ys, double x) {
  const auto i = std::upper_bound(xs.begin() + 1, xs.end() - 1, x) - xs.begin();
  return std::lerp(ys[i - 1], ys[i], (x - xs[i - 1]) / (xs[i] - xs[i - 1]));
}

}  // namespace dimtarget
