#include "image/precision.hpp"

#include <cmath>

#include "image/order.hpp"
#include "image/plane.hpp"
#include "image/rect.hpp"
#include "image/survey.hpp"

namespace dimtarget {
namespace {

double usable(double variance) { return variance > 0 && std::isfinite(variance) ? variance : NAN; }

}  // namespace

double typical_variance(const ImageView& variance) {
  std::vector<double> some;
  for (Index i = 0; i < 4 * variance.rows * variance.cols && some.size() < 255; ++i) {
    const auto [r, c] = scattered_point(i, variance.rows, variance.cols);
    if (const double value = usable(pixel_at(variance, r, c)); value > 0) some.push_back(value);
  }
  return some.empty() ? 1 : quantile(some, 0.5);
}

Image precision_of(const ImageView& variance, double typical, const std::optional<ImageView>& mask) {
  Image precision({variance.rows, variance.cols});
  Rect{0, 0, variance.rows, variance.cols}.for_each([&](Index r, Index c) {
    const double value = mask && pixel_at(*mask, r, c) != 0 ? NAN : usable(pixel_at(variance, r, c));
    precision(r, c) = std::sqrt(static_cast<float>(std::clamp(typical / value, 1e-24, 1e12)));
  });
  return precision;
}

void tame_noisy_pixels(Sink pixels, Image& precision) {
  constexpr float kMostRatio = 3.3f;  // of deviations. A star's own photons make less of its core.
  const Image before = precision;
  const Rect area{0, 0, precision.rows(), precision.cols()};
  area.for_each([&](Index r, Index c) {
    float total = 0, count = 0, least = HUGE_VALF;
    for (const auto& [down, across] : {std::pair{0, 1}, {1, 0}}) {
      if ((down ? area.rows : area.cols) < 2) continue;
      const auto side = [&](Index step) {
        return std::pair(mirror(r + step * down, area.rows), mirror(c + step * across, area.cols));
      };
      const auto [r0, c0] = side(-1);
      const auto [r1, c1] = side(1);
      const float both = pixels[r0][c0] + pixels[r1][c1], limit = kMostRatio * before(r, c);
      if (!(before(r0, c0) > limit && before(r1, c1) > limit) || std::isnan(both)) continue;
      total += both, count += 2;
      least = std::min({least, before(r0, c0), before(r1, c1)});
    }
    if (count == 0) return;
    // The mean brings 1 / count of the variance, and the pixel the rest.
    pixels[r][c] = std::lerp(total / count, pixels[r][c], std::sqrt(1 - 1 / count) * before(r, c) / least);
    precision(r, c) = least;
  });
}

}  // namespace dimtarget
