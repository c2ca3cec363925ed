#include "noise/standardise.hpp"

#include <Eigen/Core>

#include "image/curves.hpp"
#include "image/local_mean.hpp"
#include "image/order.hpp"

namespace dimtarget {
namespace {

Eigen::Map<Eigen::ArrayXf> values_of(Image& image) { return {image.data(), image.size()}; }

/// With NaN in the holes.
Image image_of(const Level& level) {
  Image image({level.pixels.rows(), level.pixels.cols()});
  level.area().for_each(
      [&](Index r, Index c) { image(r, c) = level.missing[r][c] ? NAN : level.pixels[r][c]; });
  return image;
}

void store(const Image& image, Level& level) {
  level.area().for_each([&](Index r, Index c) {
    level.pixels[r][c] =
        level.missing[r][c] ? 0 : std::fmin(std::fmax(image(r, c), -kValueLimit), kValueLimit);
  });
}

/// (pixels - their local level) / deviation. A level left in would take on the pattern of the map.
void weigh(Level& level, const Image& precision, Threads threads) {
  constexpr Index kWindow = 65;  // wide enough to leave the largest blob whole
  Image pixels = image_of(level), factors = precision, weights = precision, weighted = precision;
  values_of(weights) = values_of(factors).square() + 0 * values_of(pixels);
  values_of(weighted) = values_of(weights) * values_of(pixels);
  Image total = local_mean(weighted, kWindow, threads), weight = local_mean(weights, kWindow, threads);
  values_of(pixels) = (values_of(pixels) - values_of(total) / values_of(weight)) * values_of(factors);
  store(pixels, level);
}

/// The generalised Anscombe transform, the integral of 1 / deviation. It keeps typical values as they are.
void take_root(Level& level, const NoiseLaw::Photons& photons, Threads threads) {
  const float slope = photons.slope, intercept = photons.intercept;
  const float least = photons.least, typical = std::sqrt(photons.variance_at(0));
  for_each_tile({level.pixels.rows(), level.pixels.cols()}, threads, [&](const Rect& tile) {
    for (Index r = tile.row; r < tile.bottom(); ++r) {
      Eigen::Map<Eigen::ArrayXf> row(level.pixels[r] + tile.col, tile.cols);
      const auto variance = slope * row + intercept;
      row = typical / slope *
            (2 * (variance.max(least).sqrt() - typical) + (variance - least).min(0.0f) / std::sqrt(least));
    }
  });
}

/// Maps values to the normal values of the same rank. Beyond the ranks that a sample shows, it goes on as a
/// logarithm, which is safe for any tail that falls faster than a power.
class NormalScores {
 public:
  explicit NormalScores(std::vector<float> sample) {
    std::ranges::sort(sample);
    for (int i = -10; i <= 10; ++i) {
      const double normal = 0.25 * i, rank = std::erfc(-normal / std::sqrt(2.0)) / 2;
      const double value = sample[static_cast<Index>(rank * (sample.size() - 1))];
      values_.push_back(values_.empty() ? value : std::max(value, values_.back() + 1e-4));
      normals_.push_back(normal);
    }
  }

  double operator()(double value) const {
    if (!(value < values_.front() || value > values_.back())) return interpolate(values_, normals_, value);
    const std::size_t middle = values_.size() / 2, end = value > values_.back() ? 2 * middle : 0;
    const std::size_t inner = end > 0 ? end - 3 : 3;
    const auto distance = [&](double x) { return std::log(std::abs(x - values_[middle])); };
    return std::lerp(
        normals_[inner], normals_[end],
        (distance(value) - distance(values_[inner])) / (distance(values_[end]) - distance(values_[inner])));
  }

 private:
  std::vector<double> values_, normals_;
};

/// Speckle multiplies the scene, so each pixel is first taken relative to the mean and spread around it.
void take_normal_scores(Level& level, Threads threads) {
  constexpr Index kWindow = 33;
  Image pixels = image_of(level), clipped = pixels, mean, spread;
  for (int round = 0; round < 3; ++round) {  // each lets bright targets count for less
    if (round > 0) {
      values_of(clipped) =
          values_of(mean) +
          (values_of(pixels) - values_of(mean)).min(6 * values_of(spread)).max(-6 * values_of(spread));
    }
    mean = local_mean(clipped, kWindow, threads);
    values_of(clipped) = (values_of(clipped) - values_of(mean)).abs();
    spread = local_mean(clipped, kWindow, threads);
  }
  values_of(pixels) = (values_of(pixels) - values_of(mean)) / (values_of(spread) + 1e-3f);

  std::vector<float> sample{0};
  const Rect area = level.area();
  for (Index i = 0; i < std::min<Index>(area.area(), 16384); ++i) {
    const auto [r, c] = scattered_point(i, area.rows, area.cols);
    float beside = 0;  // high on a target
    Rect::around(r, c, 1).for_each([&](Index y, Index x) {
      if (level.has(y, x) && (y != r || x != c)) beside += pixels(y, x) / 8;
    });
    if (level.has(r, c) && std::abs(beside) < 3) sample.push_back(pixels(r, c));
  }
  const NormalScores normal(std::move(sample));
  for_each_tile({area.rows, area.cols}, threads, [&](const Rect& tile) {
    // Adding the mean back keeps large blobs whole.
    tile.for_each([&](Index r, Index c) { pixels(r, c) = normal(pixels(r, c)) + std::asinh(mean(r, c)); });
  });
  store(pixels, level);
}

}  // namespace

bool standardise(const Pyramid& image, const NoiseLaw& law, Pyramid& standard, Threads threads) {
  if (!image.precision().empty()) {
    weigh(standard.copy_from(image), image.precision(), threads);
  } else if (law.long_tailed) {
    take_normal_scores(standard.copy_from(image), threads);
  } else if (law.photons) {
    take_root(standard.copy_from(image), *law.photons, threads);
  } else {
    return false;
  }
  standard.build(image.depths(), threads);
  return true;
}

}  // namespace dimtarget
