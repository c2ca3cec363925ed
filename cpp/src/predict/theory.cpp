#include "dimtarget/theory.hpp"

#include <numbers>

#include "fields/distributions.hpp"
#include "fields/lines.hpp"
#include "fields/matrix.hpp"
#include "fields/standardised.hpp"

namespace dimtarget::theory {

using namespace fields;

namespace {

constexpr Index kMaxSide = 1024, kMaxSamples = Index{1} << 24, kMaxDenseSamples = 2048;

Clutter checked(Clutter clutter, std::size_t axes) {
  clutter.rho = correlations(clutter.rho, axes, "rho");
  require_non_negative(clutter.variance, "variance");
  require_non_negative(clutter.noise_variance, "noise_variance");
  require(clutter.variance + clutter.noise_variance > 0, "variance and noise_variance cannot both be 0");
  return clutter;
}

void require_grid(const Shape& shape) {
  require_shape(shape);
  require(std::ranges::max(shape) <= kMaxSide && detail::element_count(shape) <= kMaxSamples,
          "the grid can have at most ", kMaxSide, " samples a side and 2^24 in all");
}

/// The eigenvectors of C, which are products of those of each axis. Noise only shifts the eigenvalues.
class Modes {
 public:
  Modes(const Shape& shape, const Clutter& clutter) : variances_{clutter.variance} {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Index n = shape[axis];
      Matrix correlation({n, n});
      for (Index i = 0; i < n * n; ++i) correlation[i] = std::pow(clutter.rho[axis], std::abs(i / n - i % n));
      axes_.emplace_back(correlation);
      Vector products;
      for (const double earlier : variances_) {
        for (const double value : axes_.back().values) products.push_back(earlier * value);
      }
      variances_ = std::move(products);
    }
    for (double& variance : variances_) variance += clutter.noise_variance;
  }

  Array<double> coefficients(Array<double> values) const {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      for_each_lines(values.shape(), axis, 1, [&](const Lines& lines) {
        Vector line(lines.length);
        for (Index k = 0; k < lines.count; ++k) {
          for (Index i = 0; i < lines.length; ++i) line[i] = values[lines.offset(k, i)];
          line = product(axes_[axis].vectors, line);
          for (Index i = 0; i < lines.length; ++i) values[lines.offset(k, i)] = line[i];
        }
      });
    }
    return values;
  }

  /// a' C^power b, from their coefficients.
  double form(const Array<double>& a, const Array<double>& b, int power) const {
    return a.size() *
           average(a.size(), [&](Index i) { return a[i] * b[i] * std::pow(variances_[i], power); });
  }

 private:
  Vector variances_;
  std::vector<Spectrum> axes_;
};

double region_statistic(const Array<double>& data, const Array<double>& signal, const Clutter& clutter) {
  require(data.size() <= kMaxDenseSamples, "the region form takes at most ", kMaxDenseSamples, " samples");
  std::vector<Index> order(data.size());
  std::iota(order.begin(), order.end(), 0);
  const Index outside =
      std::ranges::stable_partition(order, [&](Index i) { return signal[i] == 0; }).begin() - order.begin();
  const auto covariance = [&](Index p, Index q) {
    double value = clutter.variance;
    const double noise = p == q ? clutter.noise_variance : 0;
    for (std::size_t axis = clutter.rho.size(); axis-- > 0;) {
      const Index n = data.shape()[axis];
      value *= std::pow(clutter.rho[axis], std::abs(p % n - q % n));
      p /= n;
      q /= n;
    }
    return value + noise;
  };
  const Index n = data.size(), inside = n - outside;
  Matrix c({n, n});
  Vector errors(n);
  for (Index i = 0; i < n; ++i) {
    errors[i] = data[order[i]];
    for (Index j = 0; j <= i; ++j) c(j, i) = covariance(order[i], order[j]);
  }
  // Conditioning on one outside sample after another leaves the region's errors and their covariance.
  for (Index k = 0; k < outside; ++k) {
    for (Index i = k + 1; i < n; ++i) {
      const double gain = c(k, i) / c(k, k);
      errors[i] -= gain * errors[k];
      for (Index j = i; j < n; ++j) c(i, j) -= gain * c(k, j);
    }
  }
  Matrix v({inside, inside});
  Vector s(inside);
  for (Index i = 0; i < inside; ++i) {
    s[i] = signal[order[outside + i]];
    for (Index j = i; j < inside; ++j) v(i, j) = v(j, i) = c(outside + i, outside + j);
  }
  return dot(s, solve(v, Vector(errors.begin() + outside, errors.end())));
}

/// The target in the middle of the last frame.
Array<double> placed(const Array<double>& target, const Observation& observation) {
  Shape shape{observation.frames};
  for (const Index length : target.shape()) shape.push_back(length + 2 * observation.margin);
  require_grid(shape);
  Array<double> signal(shape, 0);
  for (Index i = 0; i < target.size(); ++i) {
    Index place = 0, stride = 1, rest = i;
    for (std::size_t axis = target.shape().size(); axis-- > 0;) {
      place += (rest % target.shape()[axis] + observation.margin) * stride;
      rest /= target.shape()[axis];
      stride *= shape[axis + 1];
    }
    signal[place + (observation.frames - 1) * stride] = target[i];
  }
  return signal;
}

/// The factors by which the bands multiply d.
Deflections band_gains(const Observation& observation) {
  const Vector& b = observation.spectrum;
  if (!observation.band_covariance && b.empty()) return {1, 1};
  const auto n = std::ssize(b);
  const Matrix covariance = observation.band_covariance.value_or(Matrix());
  require(covariance.shape() == Shape{n, n},
          "band_covariance must be square, with a row for each value of spectrum");
  require_all_finite(covariance, "band_covariance");
  require_all_finite(b, "spectrum");
  require(dot(b, b) > 0, "spectrum must not be all 0");
  for (Index i = 0; i < n * n; ++i) {
    require(std::abs(covariance[i] - covariance(i % n, i / n)) <= 1e-6 * std::abs(covariance(i / n, i / n)),
            "band_covariance must be symmetric");
  }
  return {std::sqrt(dot(b, solve(covariance, b))), dot(b, b) / std::sqrt(dot(b, product(covariance, b)))};
}

}  // namespace

// White noise adds to lag 0 alone, so rho = c2 / c1 and the clutter's variance is c1^2 / c2. The covariances
// come from mean squared differences, which the image's ends do not bias.
Clutter clutter_like(const Image& image) {
  const Standardised x(image, {});
  require(std::min(image.rows(), image.cols()) >= 8, "the image must be at least 8 x 8");
  require(x.deviation > 0, "the image is constant, so it has no clutter to measure");
  const auto covariance = [&](Index down, Index across) {
    return 1 - 0.5 * average(image.rows() - down, [&](Index r) {
                 return average(image.cols() - across, [&](Index c) {
                   return std::pow(x.values(r, c) - x.values(r + down, c + across), 2);
                 });
               });
  };
  const std::array first{covariance(1, 0), covariance(0, 1)}, second{covariance(2, 0), covariance(0, 2)};
  double share = 1;  // of the clutter in the variance; weak correlations cannot tell it from the noise
  if (std::min(second[0], second[1]) > 0.05) {
    share = std::min((first[0] * first[0] / second[0] + first[1] * first[1] / second[1]) / 2, 1.0);
  }
  share = std::max({share, std::abs(first[0]) / 0.999999, std::abs(first[1]) / 0.999999});
  const double total = x.deviation * x.deviation;
  return {{first[0] / share, first[1] / share}, share * total, std::max(1 - share, 0.0) * total};
}

double statistic(const Array<double>& data, const Array<double>& signal, const Clutter& clutter, Form form) {
  require_grid(data.shape());
  require(signal.shape() == data.shape(), "the signal must have the data's shape");
  require_all_finite(data, "the data");
  require_all_finite(signal, "the signal");
  const Clutter valid = checked(clutter, data.shape().size());
  if (form == Form::region) return region_statistic(data, signal, valid);
  const Modes modes(data.shape(), valid);
  return modes.form(modes.coefficients(signal), modes.coefficients(data), -1);
}

Deflections deflections(const Array<double>& target, const Clutter& clutter, const Observation& observation) {
  require_all_finite(target, "target");
  require(mean_square(target) > 0, "target must not be empty or all 0");
  require_within(observation.frames, 1, kMaxSide, "frames");
  require_within(observation.margin, 0, kMaxSide, "margin");
  require_correlation(observation.frame_rho, "frame_rho");
  Clutter valid = checked(clutter, target.shape().size());
  valid.rho.insert(valid.rho.begin(), observation.frame_rho);
  const Deflections bands = band_gains(observation);
  const Array<double> signal = placed(target, observation);
  const Modes modes(signal.shape(), valid);
  const Array<double> s = modes.coefficients(signal);
  return {bands.optimal * std::sqrt(modes.form(s, s, -1)),
          bands.baseline * modes.form(s, s, 0) / std::sqrt(modes.form(s, s, 1))};
}

// At each frequency the two frames have the power p each and the cross-power c, turned by the shift.
// The filter for no shift is (-c, p) / (p^2 - c^2).
double misregistered_deflection(const Clutter& clutter, double frame_rho, double shift) {
  const Clutter valid = checked(clutter, 2);
  require_correlation(frame_rho, "frame_rho");
  require_finite(shift, "shift");
  constexpr int kSide = 256;
  const auto frequency = [](int k) { return std::numbers::pi * (2 * k - kSide) / kSide; };
  const auto spectrum = [&](double r, int k) {
    return (1 - r * r) / (1 + r * r - 2 * r * std::cos(frequency(k)));
  };
  double mean = 0, variance = 0;
  for (int i = 0; i < kSide; ++i) {
    for (int j = 0; j < kSide; ++j) {
      const double power = valid.variance * spectrum(valid.rho[0], i) * spectrum(valid.rho[1], j);
      const double p = power + valid.noise_variance, c = frame_rho * power, determinant = p * p - c * c;
      mean += p / determinant;
      variance +=
          p * (p * p + c * c * (1 - 2 * std::cos(frequency(j) * shift))) / (determinant * determinant);
    }
  }
  return mean / std::sqrt(variance) / kSide;
}

double detection_probability(double deflection, double pfa) {
  require_finite(deflection, "deflection");
  require_chance(pfa, "pfa");
  return normal_tail(upper_quantile(pfa) - deflection);
}

double false_alarm_probability(double deflection, double pd) {
  require_finite(deflection, "deflection");
  require_chance(pd, "pd");
  return normal_tail(deflection + upper_quantile(pd));
}

double needed_deflection(double pd, double pfa) {
  require_chance(pd, "pd");
  require_chance(pfa, "pfa");
  return upper_quantile(pfa) - upper_quantile(pd);
}

}  // namespace dimtarget::theory
