#include "detect/volume.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "detect/layers.hpp"
#include "detect/merge.hpp"
#include "image/local_mean.hpp"
#include "image/plane.hpp"
#include "image/read.hpp"
#include "image/require.hpp"

namespace dimtarget {

Slices::Slices(const Frame& volume, const std::vector<double>& sizes, Threads threads)
    : rows_(volume.pixels.rows),
      cols_(volume.pixels.cols),
      sigma_(sizes.empty() ? 0.8 : std::max(sizes[0] / kWidthPerSigma, 0.35)),
      reach_(std::lround(3 + 5 * sigma_)) {
  const LayerReader reader(volume);
  Image voxels({reader.layers(), rows_ * cols_});
  reader.read({0, 0, rows_, cols_}, rows_of(voxels));
  Image profile({2 * reach_ + 1});
  for (Index i = 0; i < profile.size(); ++i) profile[i] = std::exp(-std::pow((i - reach_) / sigma_, 2) / 2);
  const Image one({1}, 1);
  values_ = local_mean(voxels, profile, one, threads);
  const double sum = std::accumulate(profile.begin(), profile.end(), 0.0);
  double response = std::inner_product(profile.begin(), profile.end(), profile.begin(), 0.0) / sum;
  if (count() > reach_) {  // fewer planes hold no background
    std::ranges::transform(values_, local_mean(voxels, Image(profile.shape(), 1), one, threads),
                           values_.begin(), std::minus{});
    response -= sum / profile.size();
  }
  unit_ = reader.unit() / response;
}

Options Slices::options_within(Options options) {
  std::vector<double>& sizes = options.sizes;
  require(sizes.size() <= 1 || sizes.size() == 3,
          "a volume takes one size, or one for each of its 3 axes, not ", sizes.size());
  if (sizes.size() < 3) return options;
  const double down = sizes[1] / kWidthPerSigma, across = sizes[2] / kWidthPerSigma;
  const Index radius = std::lround(1 + 3 * std::max(down, across));
  sizes = {std::sqrt(sizes[1] * sizes[2])};
  if (std::max(down / across, across / down) < 1.3 || 2 * radius >= Options::kLargestPattern ||
      options.is_smooth())
    return options;
  sizes.clear();
  options.pattern = Image({2 * radius + 1, 2 * radius + 1});
  Rect::around(0, 0, radius).for_each([&](Index r, Index c) {
    options.pattern(r + radius, c + radius) =
        std::exp(-(std::pow(r / down, 2) + std::pow(c / across, 2)) / 2);
  });
  return options;
}

// A smooth process has u / (2 sqrt(pi) sigma) peaks above u for each value above it, and u is about 5.
double Slices::peak_share() const { return 1 / std::hypot(1, sigma_ / 1.4); }

double Slices::profile(const Detection& row, Index plane) const {
  const double sigma = std::max(row.size / kWidthPerSigma, 0.5);
  double total = 0;
  (Rect::around(std::lround(row.row), std::lround(row.col), std::lround(2 * sigma)) &
   Rect{0, 0, rows_, cols_})
      .for_each([&](Index r, Index c) {
        const float value = values_(mirror(plane, count()), r * cols_ + c);
        if (!std::isnan(value))
          total += value * std::exp(-std::pow(std::hypot(r - row.row, c - row.col) / sigma, 2) / 2);
      });
  return row.amplitude > 0 ? total : -total;
}

void Slices::resolve(std::vector<Detection>& rows) const {
  merge_across_planes(rows, std::max(1.5 * sigma_, 2.0), reach_);
  for (Detection& row : rows) {
    Index plane = row.plane;
    const double found = profile(row, plane);
    // The scores of a bright target level off, so its best row need not be on its brightest plane.
    for (const Index step : {-1, 1}) {
      while (plane + step >= 0 && plane + step < count() && std::abs(plane + step - row.plane) <= reach_ &&
             profile(row, plane + step) > profile(row, plane))
        plane += step;
    }
    const double before = profile(row, plane - 1), at = profile(row, plane), after = profile(row, plane + 1);
    const double curvature = 2 * at - before - after;
    const double shift = curvature > 0 ? std::clamp((after - before) / (2 * curvature), -0.5, 0.5) : 0;
    const double gain = unit_ * (found > 0 ? std::min((at + curvature * shift * shift / 2) / found, 4.0) : 1);
    row.plane = plane + shift;
    row.amplitude *= gain;
    row.flux *= gain * std::sqrt(2 * std::numbers::pi) * sigma_;
    if (plane < 2 * sigma_ || count() - 1 - plane < 2 * sigma_) row.flags |= kEdge;
  }
}

}  // namespace dimtarget
