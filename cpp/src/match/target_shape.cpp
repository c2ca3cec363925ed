#include "match/target_shape.hpp"

#include <cmath>

#include "image/patch.hpp"

namespace dimtarget {
namespace {

/// The weight of Catmull-Rom interpolation at a distance.
double cubic(double distance) {
  const double x = std::abs(distance);
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

}  // namespace

TargetShape TargetShape::gaussian(double sigma) {
  TargetShape shape{.shifted = {}, .sigma = static_cast<float>(sigma), .flux = {}};
  for (int shift = 0; shift < kShifts; ++shift) {
    shape.shifted.push_back(
        gaussian_window(std::max(std::lround(3 * sigma), 2L), sigma, down(shift), across(shift)));
  }
  return shape;
}

TargetShape TargetShape::from_pattern(const Image& pattern) {
  const Rect area{0, 0, pattern.rows(), pattern.cols()};
  const Index radius = std::max(area.rows, area.cols) / 2 + 1;
  double flux = 0, mass = 0, inertia = 0, peak = 0;
  area.for_each([&](Index r, Index c) {
    const double value = pattern(r, c);
    flux += value;
    mass += std::abs(value);
    inertia +=
        std::abs(value) * (std::pow(r - (area.rows - 1) / 2.0, 2) + std::pow(c - (area.cols - 1) / 2.0, 2));
    peak = std::max(peak, std::abs(value));
  });
  TargetShape shape{.shifted = {},
                    .sigma = static_cast<float>(std::max(std::sqrt(inertia / mass / 2), 0.35)),
                    .flux = flux / peak};
  for (int shift = 0; shift < kShifts; ++shift) {
    Image& window = shape.shifted.emplace_back(Shape{2 * radius + 1, 2 * radius + 1}, 0);
    Rect::around(0, 0, radius).for_each([&](Index r, Index c) {
      const double row = r - down(shift) + (area.rows - 1) / 2.0;
      const double col = c - across(shift) + (area.cols - 1) / 2.0;
      (Rect::around(std::lround(row), std::lround(col), 2) & area).for_each([&](Index i, Index j) {
        window(r + radius, c + radius) += cubic(row - i) * cubic(col - j) * pattern(i, j) / peak;
      });
    });
  }
  return shape;
}

}  // namespace dimtarget
