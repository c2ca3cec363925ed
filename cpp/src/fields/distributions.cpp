#include "fields/distributions.hpp"

#include <cmath>
#include <initializer_list>
#include <numbers>

namespace dimtarget::fields {
namespace {

// Stirling's series after a shift; std::lgamma writes a global, so threads cannot share it.
double log_gamma(double x) {
  double product = 1;
  while (x < 12) product *= x++;
  const double inverse = 1 / (x * x);
  return (x - 0.5) * std::log(x) - x + 0.5 * std::log(2 * std::numbers::pi) +
         (1. / 12 - inverse * (1. / 360 - inverse / 1260)) / x - std::log(product);
}

double log_density(double x, double degrees) {
  if (degrees == kNormal) return -0.5 * (x * x + std::log(2 * std::numbers::pi));
  return log_gamma((degrees + 1) / 2) - log_gamma(degrees / 2) - 0.5 * std::log(degrees * std::numbers::pi) -
         (degrees + 1) / 2 * std::log1p(x * x / degrees);
}

// The continued fraction of the incomplete beta function, by Lentz's method.
double beta_fraction(double a, double b, double x) {
  double c = 1, d = 1 / (1 - (a + b) * x / (a + 1)), value = d;
  for (int m = 1; m < 1000; ++m) {
    for (const double term : {m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)),
                              -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))}) {
      d = 1 / (1 + term * d);
      c = 1 + term / c;
      value *= c * d;
    }
    if (std::abs(c * d - 1) < 1e-14) break;
  }
  return value;
}

}  // namespace

double normal_tail(double x) { return 0.5 * std::erfc(x / std::numbers::sqrt2); }

double log_tail(double x, double degrees) {
  if (x < 0) return std::log1p(-std::exp(log_tail(-x, degrees)));
  const double density = log_density(x, degrees);
  if (degrees == kNormal) return x < 30 ? std::log(normal_tail(x)) : density - std::log(x + 1 / (x + 2 / x));
  const double share = degrees / (degrees + x * x);
  if (x < 1.7) return std::log(0.5 - x * std::exp(density) * beta_fraction(0.5, degrees / 2, 1 - share));
  return density + std::log(x / degrees * beta_fraction(degrees / 2, 0.5, share));
}

// Newton's method on the log tail against asinh x, which is nearly straight for light and heavy tails.
double upper_quantile(double chance, double degrees) {
  if (chance > 0.5) return -upper_quantile(1 - chance, degrees);
  double y = std::asinh(std::sqrt(-2 * std::log(2 * chance)));
  for (int i = 0; i < 100; ++i) {
    const double x = std::sinh(y), tail = log_tail(x, degrees);
    const double step = (tail - std::log(chance)) * std::exp(tail - log_density(x, degrees)) / std::cosh(y);
    y = std::fmin(y + step, 300);
    if (std::abs(step) < 1e-11) break;
  }
  return std::sinh(y);
}

}  // namespace dimtarget::fields
