#include "image/precision.hpp"

#include "image/order.hpp"
#include "image/rect.hpp"
#include "image/survey.hpp"

namespace dimtarget {

Image precision_of(const ImageView& variance, const std::optional<ImageView>& mask) {
  const auto usable = [&](Index r, Index c) {
    const double value = pixel_at(variance, r, c);
    return value > 0 && std::isfinite(value) && !(mask && pixel_at(*mask, r, c) != 0) ? value : NAN;
  };
  const Rect area{0, 0, variance.rows, variance.cols};
  std::vector<double> some;
  for (Index i = 0; i < 4 * area.area() && some.size() < 255; ++i) {
    const auto [r, c] = scattered_point(i, area.rows, area.cols);
    if (const double value = usable(r, c); value > 0) some.push_back(value);
  }
  const double typical = some.empty() ? 1 : quantile(some, 0.5);
  Image precision({area.rows, area.cols});
  area.for_each([&](Index r, Index c) {
    precision(r, c) = std::sqrt(static_cast<float>(std::clamp(typical / usable(r, c), 1e-24, 1e12)));
  });
  return precision;
}

}  // namespace dimtarget
