#include "track/blend.hpp"

#include <numbers>

#include "track/trajectory.hpp"

namespace dimtarget {

// With z = col + i row, the means of |z|^2 and z^2 are the sum and the turned difference of the variances
// along the two axes of an ellipse.
Detection blend(const Detection& main, std::span<const Detection> others) {
  constexpr double kDegree = std::numbers::pi / 180;
  Detection whole = main;
  whole.flux = 0;
  Point first = 0, second = 0;
  double spread = 0;
  const auto add = [&](const Detection& part) {
    whole.score = std::max(whole.score, part.score);
    if (!(part.flux * main.flux > 0)) return;
    const Point z(part.col - main.col, part.row - main.row);
    const double along = std::pow(part.length / kWidthPerSigma, 2),
                 across = std::pow(part.width / kWidthPerSigma, 2);
    whole.flux += part.flux;
    whole.flags |= part.flags & (kEdge | kMasked | kSaturated);
    first += part.flux * z;
    second += part.flux * (z * z + (along - across) * std::polar(1.0, 2 * kDegree * part.angle));
    spread += part.flux * (std::norm(z) + along + across);
  };
  add(main);
  for (const Detection& part : others) add(part);
  if (whole.flux == 0) return main;
  first /= whole.flux;
  second = second / whole.flux - first * first;
  spread = spread / whole.flux - std::norm(first);
  whole.col += first.real(), whole.row += first.imag();
  whole.length = kWidthPerSigma * std::sqrt(std::max(spread + std::abs(second), 0.0) / 2);
  whole.width = kWidthPerSigma * std::sqrt(std::max(spread - std::abs(second), 0.0) / 2);
  whole.angle = std::arg(second) / 2 / kDegree;
  return whole;
}

}  // namespace dimtarget
