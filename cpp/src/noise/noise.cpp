#include "noise/noise.hpp"

#include <algorithm>
#include <cmath>

namespace dimtarget {

double Noise::normal_value(double response) const {
  const double height = std::max(response, 0.0) / deviation;
  double squared = height * height;
  if (const double q = quantum / deviation; q * height > 1e-3) {
    // Bennett's bound on a sum of counts: P <= exp(-h(q t) / q^2), h(z) = (1 + z) ln(1 + z) - z.
    squared = 2 * ((1 + q * height) * std::log1p(q * height) - q * height) / (q * q);
  }
  // The deviation is an estimate, so the tail is Student's, (1 + t^2 / n)^(-n / 2). Neighbouring responses
  // overlap, so that about 5 make one degree of freedom.
  const double n = std::max(samples / 5.0, 48.0);
  return std::sqrt(n * std::log1p(squared / n));
}

}  // namespace dimtarget
