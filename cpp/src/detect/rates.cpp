#include "detect/rates.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "detect/kernels.hpp"
#include "image/order.hpp"

namespace dimtarget {
namespace {

constexpr double kMedianOfAbsoluteNormal = 0.6745;

// Heights that false peaks reach at each of kScores, pooled over real infrared frames (docs/method.md).
constexpr std::array<double, 6> kScores{2, 3, 4, 5, 6, 7};
constexpr std::array<double, 6> kPointHeights{1.7, 3.2, 5.3, 7.7, 10.4, 13.5};
constexpr std::array<double, 6> kContrastHeights{0.6, 1.33, 2.15, 3.38, 4.87, 7.0};

double score_on(std::array<double, 6> heights, double height) {
  for (double& knot : heights) knot = std::log(knot);
  return interpolate(heights, kScores, std::log(std::max(height, 1e-9)));
}

}  // namespace

double height_for(const Scoring& scoring, double score) {
  double low = 1e-2, high = 1e12;
  while (high > 1.0001 * low) {
    const double middle = std::sqrt(low * high);
    (scoring(middle) < score ? low : high) = middle;
  }
  return low;
}

double interpolate(std::span<const double> xs, std::span<const double> ys, double x) {
  const Index i = std::upper_bound(xs.begin() + 1, xs.end() - 1, x) - xs.begin();
  return std::lerp(ys[i - 1], ys[i], (x - xs[i - 1]) / (xs[i] - xs[i - 1]));
}

Noise Noise::measure(std::span<const float> responses, double least_variance, double quantum) {
  std::vector<float> some;
  for (std::size_t i = 0; i < responses.size(); i += responses.size() / 256 | 1) {
    if (responses[i] != 0) some.push_back(std::abs(responses[i]));
  }
  const float rough = some.empty() ? 0 : quantile(some, 0.5) / kMedianOfAbsoluteNormal;
  const float limit = 4 * (rough + quantum);
  const auto [energy, count] =
      detect_kernels().trimmed_energy(responses.data(), std::ssize(responses), limit);
  return {std::sqrt(std::max(energy / std::max(count, 1.0), least_variance)), count, quantum};
}

double Noise::normal_value(double height) const {
  double squared = height * height;
  if (const double q = quantum / deviation; q * height > 1e-3) {
    // Bennett's bound on a sum of counts: P <= exp(-h(q t) / q^2), h(z) = (1 + z) ln(1 + z) - z.
    squared = 2 * ((1 + q * height) * std::log1p(q * height) - q * height) / (q * q);
  }
  // The deviation is an estimate, so the tail is Student's, (1 + t^2 / n)^(-n / 2).
  const double n = std::max(samples, 16.0);
  return std::sqrt(n * std::log1p(squared / n));
}

Scoring Noise::scoring(double density) const {
  return [noise = *this, density](double height) {
    const double u = noise.normal_value(height);
    return u * u / (2 * std::numbers::ln10) - std::log10(density * std::max(u, 1.0));
  };
}

double point_score_in_clutter(double height) { return score_on(kPointHeights, height); }

double contrast_score_in_clutter(double height) { return score_on(kContrastHeights, height); }

}  // namespace dimtarget
