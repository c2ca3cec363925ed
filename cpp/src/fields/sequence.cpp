#include "fields/sequence.hpp"

#include <iterator>
#include <numbers>

#include "fields/checks.hpp"
#include "fields/moments.hpp"

namespace dimtarget::fields {
namespace {

double checked_mean(std::span<const double> sequence, const Additive& model, std::optional<double> mean) {
  check(model);
  require(sequence.size() >= 3, "the sequence needs at least 3 samples, but has ", sequence.size());
  require_finite(mean.value_or(0), "mean");
  return mean ? *mean : Bulk(sequence).mean;
}

constexpr const char* kOverflow = "the arithmetic overflowed: the sequence is far from the model's scale";

}  // namespace

Bulk::Bulk(std::span<const double> values) {
  std::vector<double> present;
  if (!std::isfinite(mean_of(values))) {
    std::ranges::copy_if(values, std::back_inserter(present), [](double x) { return std::isfinite(x); });
    values = present;
  }
  require(!values.empty(), "the data has no finite sample");
  std::vector<double> few(std::min<std::size_t>(values.size(), 1021));
  for (std::size_t i = 0; i < few.size(); ++i) few[i] = values[i * values.size() / few.size()];
  const auto quantile = [&](double share) {
    const auto place = few.begin() + static_cast<Index>(share * std::ssize(few));
    std::ranges::nth_element(few, place);
    return *place;
  };
  const double median = quantile(0.5), range = quantile(0.95) - quantile(0.05);
  const double reach = range > 0 ? 2 * range : std::numeric_limits<double>::infinity();
  low = median - reach;
  high = median + reach;
  mean = average(std::ssize(values), [&](Index i) { return clipped(values[i]); });
}

// Multiplied by q, the normal matrix has 1 + r^2 + q u^2 / v on its diagonal (1 for 1 + r^2 at both ends)
// and -r beside it.
Posterior solve_posterior(std::span<const double> sequence, const Additive& model, double mean,
                          double* neighbours) {
  const Index n = std::ssize(sequence) - 1;
  const double m = model.rho, r = model.hidden_rho, q = model.spread * model.spread * (1 - r * r);
  const double ratio = q / model.innovation_variance;
  Posterior result{Array<double>({n}), Array<double>({n})};
  double *rho = result.rho.data(), *variance = result.variance.data();

  // A pivot is the ratio of two leading minors. Their recursion has no division for the next step to wait on.
  double minor = 1, last_minor = 1, partial = 0;  // this start takes r^2 off the first diagonal element
  for (Index i = 0; i < n; ++i) {
    const bool is_seen = std::isfinite(sequence[i] + sequence[i + 1]);  // or else the step tells nothing
    const double u = is_seen ? sequence[i] - mean : 0, y = is_seen ? sequence[i + 1] - mean - m * u : 0;
    const double diagonal = (i + 1 < n ? 1 + r * r : 1) + ratio * u * u;
    last_minor = std::exchange(minor, diagonal * minor - r * r * last_minor);
    const double inverse_pivot = variance[i] = last_minor / minor;
    if (minor > 1e100) [[unlikely]] {
      last_minor = inverse_pivot;
      minor = 1;
    }
    rho[i] = partial = ratio * u * y * inverse_pivot + r * inverse_pivot * partial;
  }
  double p = 0, later = 0;
  for (Index i = n - 1; i >= 0; --i) {
    const double gain = r * variance[i];
    if (neighbours) neighbours[i] = gain * later;
    p = rho[i] + gain * p;
    variance[i] = later = q * variance[i] + gain * gain * later;
    rho[i] = m + p;
  }
  require(std::isfinite(p), kOverflow);
  return result;
}

Posterior posterior(std::span<const double> sequence, const Additive& model, std::optional<double> mean) {
  return solve_posterior(sequence, model, checked_mean(sequence, model, mean), nullptr);
}

// The state is (x, p), with the covariance [[a, b], [b, c]]. Without noise each update leaves a = b = 0.
Filtered kalman(std::span<const double> sequence, const Additive& model, double noise_variance,
                std::optional<double> mean) {
  const double level = checked_mean(sequence, model, mean);
  require_non_negative(noise_variance, "noise_variance");
  const Index n = std::ssize(sequence) - 1;
  const double m = model.rho, r = model.hidden_rho, v = model.innovation_variance;
  double x = 0, p = 0, a = v / (1 - m * m), b = 0, c = model.spread * model.spread;
  const double q = c * (1 - r * r);
  Filtered result{Array<double>({n}), Array<double>({n}), Array<double>({n})};
  for (Index i = -1; i < n; ++i) {
    const double error = sequence[i + 1] - level - x, variance = a + noise_variance, inverse = 1 / variance;
    if (i >= 0) {
      result.error[i] = error;
      result.variance[i] = variance;
    }
    if (std::isfinite(sequence[i + 1])) {
      if (i >= 0) result.deviance += std::log(2 * std::numbers::pi * variance) + error * error * inverse;
      // Here p is still the one that led to this sample, so it is updated first and then stepped on.
      x += a * error * inverse;
      p += b * error * inverse;
      c -= b * b * inverse;
      a *= noise_variance * inverse;
      b *= noise_variance * inverse;
    }
    if (i >= 0) result.rho[i] = m + p;
    p *= r;
    b *= r;
    c = r * r * c + q;

    const double k = m + p;
    a = k * k * a + 2 * k * x * b + x * x * c + v;
    b = k * b + x * c;
    x *= k;
  }
  require(std::isfinite(result.deviance), kOverflow);
  return result;
}

}  // namespace dimtarget::fields
