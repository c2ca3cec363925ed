#include <array>
#include <numbers>

#include "dimtarget/fields_identify.hpp"
#include "fields/checks.hpp"

namespace dimtarget::fields {
namespace {

constexpr int kTerms = 10;
using Series = std::array<double, kTerms>;

/// tanh(centre + spread g) in the orthonormal Hermite polynomials of g, by the trapezoid rule.
Series hermite_series(double centre, double spread) {
  constexpr double kStep = 0.25;
  Series series{};
  for (int node = -26; node <= 26; ++node) {
    const double g = node * kStep;
    double previous = 0;
    double term =
        std::tanh(centre + spread * g) * std::exp(-g * g / 2) * kStep / std::sqrt(2 * std::numbers::pi);
    for (int k = 0; k < kTerms; ++k) {
      series[k] += term;
      previous = std::exchange(term, (g * term - std::sqrt(k) * previous) / std::sqrt(k + 1));
    }
  }
  return series;
}

/// The covariance of two such values whose g have the correlation r (Mehler's formula).
double covariance(const Series& series, double r) {
  double sum = 0;
  for (int k = kTerms - 1; k > 0; --k) sum = (sum + series[k] * series[k]) * r;
  return sum;
}

}  // namespace

Parameters to_tanh(const Additive& model) {
  check(model);
  // A correlation inside (-1, 1) with the mean rho has a variance below 1 - rho^2.
  const double room = 1 - model.rho * model.rho, deviation = std::min(model.spread, 0.8 * std::sqrt(room));
  double centre = std::atanh(model.rho), spread = std::min(deviation / room, 1.0);
  Series series{};
  for (int i = 0; i < 200; ++i) {
    series = hermite_series(centre, spread);
    const double shift = (model.rho - series[0]) * spread / series[1];  // series[1] / spread is the slope
    const double growth = deviation / std::sqrt(covariance(series, 1));
    centre += std::clamp(shift, -0.5, 0.5);
    spread *= std::clamp(std::sqrt(growth), 0.8, 1.25);
    if (std::abs(shift) + std::abs(growth - 1) < 1e-7) break;
  }
  double low = -1, high = 1;
  for (int i = 0; i < 40; ++i) {
    const double middle = (low + high) / 2;
    (covariance(series, middle) < model.hidden_rho * covariance(series, 1) ? low : high) = middle;
  }
  return {std::tanh(centre), (low + high) / 2, spread,
          model.innovation_variance / (room - deviation * deviation)};
}

}  // namespace dimtarget::fields
