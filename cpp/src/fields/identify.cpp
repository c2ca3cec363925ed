#include <numbers>

#include "fields/checks.hpp"
#include "fields/hidden_rho.hpp"
#include "fields/likelihood.hpp"
#include "fields/moments.hpp"
#include "fields/row_bias.hpp"
#include "fields/sequence.hpp"

namespace dimtarget::fields {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();
constexpr double kSignificantGain = 9.2;  // the 1% point of chi-square with 2 degrees of freedom
constexpr Index kImageSamples = Index{1} << 17;

/// Lines whose bulk has zero mean and unit variance, with NaN for gaps, and their plain autoregressive fit.
struct Sample {
  Image lines;
  double mean, variance;
  double unit;                   ///< the variance of the bulk
  double bulk_rho;               ///< its correlation of neighbours
  double rounding_variance = 0;  ///< of a difference of two samples, if they come in steps
  double steps = 0;              ///< from one sample to the next, where neither is a gap
  double rho = 0, innovation_variance = 0;

  Sample(std::span<const double> values, Index length) {
    require(length >= kMinSamples, "identification needs at least ", kMinSamples, " samples in a line, not ",
            length);
    const Bulk bulk(values);
    const auto centred = [&](Index i) { return bulk.clipped(values[i]) - bulk.mean; };
    const Index count = std::ssize(values);
    mean = bulk.mean;
    variance = average_present(count, [&](Index i) { return (values[i] - mean) * (values[i] - mean); });
    unit = average_present(count, [&](Index i) { return centred(i) * centred(i); });
    require(unit > 1e-24 * mean * mean, "the data is constant, so it has no correlation to identify");
    bulk_rho =
        bounded(average_present(count - 1, [&](Index i) { return centred(i) * centred(i + 1); }) / unit);

    lines = Image({count / length, length});
    const double gain = 1 / std::sqrt(unit);
    double step = kUnknown, farthest = 0;
    for (Index i = 0; i < count; ++i) {
      const double value = std::isfinite(values[i]) ? (values[i] - mean) * gain : kGap;
      farthest = std::fmax(farthest, std::abs(value));
      lines[i] = std::clamp(value, -kMaxMagnitude, kMaxMagnitude);
      if (i > 0 && values[i] != values[i - 1]) step = std::min(step, std::abs(values[i] - values[i - 1]));
    }
    require(farthest * farthest < 1e24 * count, "the data has values too far from the rest to be fitted");
    steps = std::round(sum_over_steps([](double, double) { return 1.0; }));
    require(steps >= kMinSamples - 1, "identification needs at least ", kMinSamples - 1,
            " pairs of finite neighbours, not ", steps);
    // Without ties, the smallest difference says nothing about rounding.
    if (over_steps([](double u, double x) { return u == x; }) > 0.01)
      rounding_variance = step * step / 6 / unit;
    rho = bounded(over_steps([](double u, double x) { return u * x; }) /
                  over_steps([](double u, double) { return u * u; }));
    innovation_variance = over_steps([&](double u, double x) { return (x - rho * u) * (x - rho * u); });
    require(innovation_variance > 1e-10, "the data has no random part: each sample follows from the last");
  }

  static double bounded(double rho) { return std::fmin(std::fmax(rho, -0.999999), 0.999999); }

  template <class Term>
  double sum_over_steps(const Term& term) const {
    return (lines.size() - lines.rows()) * average(lines.rows(), [&](Index r) {
             const float* x = lines.row(r);
             return average(lines.cols() - 1, [&](Index c) {
               return std::isunordered(x[c], x[c + 1]) ? 0.0 : term(x[c], x[c + 1]);
             });
           });
  }

  template <class Term>
  double over_steps(const Term& term) const {
    return sum_over_steps(term) / steps;
  }

  /// The standard error of the mean of term(sample, next sample), from the scatter of 16 batches.
  template <class Term>
  double batch_error(const Term& term) const {
    Vector terms;
    terms.reserve(lines.size());
    for (Index i = 1; i < lines.size(); ++i) {
      if (!std::isunordered(lines[i - 1], lines[i])) terms.push_back(term(lines[i - 1], lines[i]));
    }
    const std::size_t size = terms.size() / 16;
    Vector batches(16);
    for (std::size_t b = 0; b < 16; ++b) batches[b] = mean_of(std::span(terms).subspan(b * size, size));
    return std::sqrt(mean_square(batches, mean_of(batches)) / 15);
  }
};

Additive additive_at(const Coordinates& at) {
  return {std::tanh(at[0]), std::tanh(at[1]), std::exp(at[2]), std::exp(at[3])};
}

Parameters parameters_at(const Coordinates& at, Family family) {
  if (family == Family::additive) return to_tanh(additive_at(at));
  return {std::tanh(at[0]), std::tanh(at[1]), std::exp(at[2]), std::exp(at[3])};
}

/// By the delta method. The variance does not enter the other three.
Parameters standard_errors(const Optimum& optimum) {
  constexpr double kStep = 1e-3;
  const Parameters centre = parameters_at(optimum.at, optimum.family);
  std::array<Parameters, 3> moved;
  for (int i = 0; i < 3; ++i) {
    Coordinates at = optimum.at;
    at[i] += kStep;
    moved[i] = parameters_at(at, optimum.family);
  }
  Parameters errors;
  for (const auto field : {&Parameters::rho, &Parameters::hidden_rho, &Parameters::spread}) {
    Vector slope(4);
    for (int i = 0; i < 3; ++i) slope[i] = (moved[i].*field - centre.*field) / kStep;
    errors.*field = std::sqrt(dot(slope, product(optimum.covariance, slope)));
  }
  return errors;
}

Optimum fit_tanh(const Sample& sample, const Additive& additive, int max_iterations,
                 std::optional<double> rival) {
  Parameters start = to_tanh(additive);
  if (start.spread < 0.05 || start.spread > 1.5) start = {sample.bulk_rho, 0.9, 0.3, 1};
  return maximise_likelihood(
      {sample.lines, sample.rounding_variance}, Family::tanh,
      {std::atanh(start.rho), std::atanh(std::clamp(start.hidden_rho, 0.0, 0.99)), std::log(start.spread), 0},
      max_iterations, rival);
}

Fit fit_likelihood(const Sample& sample, const IdentifyOptions& options) {
  const double room = 1 - sample.bulk_rho * sample.bulk_rho;
  Optimum best = maximise_likelihood(
      {sample.lines, 0}, Family::additive,
      {std::atanh(sample.bulk_rho), std::atanh(0.85), std::log(0.2 * room + 0.01), std::log(room)},
      options.max_iterations);
  Fit fit;
  fit.additive = additive_at(best.at);
  if (options.family != Family::additive) {
    const auto rival = options.family == Family::best ? std::optional(best.deviance) : std::nullopt;
    Optimum other = fit_tanh(sample, fit.additive, options.max_iterations, rival);
    if (!rival || other.deviance < *rival) best = std::move(other);
  }
  const double plain_deviance =
      sample.steps * (std::log(2 * std::numbers::pi * sample.innovation_variance) + 1);
  // Alike lines overstate a gain in likelihood, so the spread must also stand clear of its own error.
  fit.plain = plain_deviance - best.deviance < kSignificantGain ||
              (sample.lines.rows() > 1 && best.converged && best.covariance(2, 2) > 1. / 25);
  Parameters errors;
  if (fit.plain) {
    fit.parameters = {.rho = sample.rho};
    const double scatter = sample.batch_error([&](double u, double x) { return u * (x - sample.rho * u); });
    errors = {std::max(scatter, std::sqrt(sample.innovation_variance / sample.steps)), kUnknown, kUnknown};
  } else {
    fit.parameters = parameters_at(best.at, best.family);
    errors = standard_errors(best);
  }
  errors.variance = sample.unit * sample.batch_error([](double u, double) { return u * u; });
  fit.errors = errors;
  fit.family = best.family;
  fit.additive.innovation_variance *= sample.unit;
  fit.deviance = (fit.plain ? plain_deviance : best.deviance) + sample.steps * std::log(sample.unit);
  fit.converged = fit.plain || best.converged;
  fit.trace = std::move(best.trace);
  return fit;
}

Fit fit_hidden_rho(std::span<const double> sequence, const Additive& known, const IdentifyOptions& options) {
  check(known);
  Search search = search_hidden_rho(sequence, known, options);
  Fit fit;
  fit.parameters = to_tanh(search.model);
  fit.additive = search.model;
  fit.deviance = kalman(sequence, search.model).deviance;
  fit.converged = search.converged;
  fit.trace = std::move(search.trace);
  return fit;
}

Fit completed(Fit fit, const Sample& sample, Method method) {
  fit.mean = sample.mean;
  fit.parameters.variance = sample.variance;
  const std::string steps = std::to_string(fit.trace.size()) + (fit.trace.size() == 1 ? " step" : " steps");
  fit.report = fit.plain       ? "plain autoregression: the correlation does not vary measurably"
               : fit.converged ? "converged in " + steps
                               : "not converged after " + steps + ": the model may not suit the data";
  if (method == Method::published || method == Method::published_sign) {
    fit.report += "; this method is inconsistent, and ends near 1 whatever the truth";
  }
  return fit;
}

void check(const IdentifyOptions& options) {
  require_within(options.start, 0, 0.9999, "start");
  require_within(options.max_iterations, 1, 1e6, "max_iterations");
  require(options.family != Family::tanh || (options.method == Method::likelihood && !options.known),
          "the tanh family is fitted only by the likelihood, with nothing known");
}

/// Evenly spaced ones of the lines that have two finite neighbours.
template <class T>
Sample lines_of(const Array<T>& image, int axis) {
  const Index length = image.shape()[axis];
  const auto at = [&](Index line, Index k) -> double { return axis == 0 ? image(k, line) : image(line, k); };
  std::vector<Index> usable;
  for (Index line = 0; line < image.shape()[1 - axis]; ++line) {
    Index k = 1;
    while (k < length && !(std::isfinite(at(line, k - 1)) && std::isfinite(at(line, k)))) ++k;
    if (k < length || length == 1) usable.push_back(line);
  }
  require(!usable.empty(), "the image has no two finite neighbours along axis ", axis);
  const Index all = std::ssize(usable), count = std::min(all, std::max<Index>(kImageSamples / length, 16));
  Vector values(count * length);
  for (Index i = 0; i < count; ++i) {
    for (Index k = 0; k < length; ++k)
      values[i * length + k] = at(usable[(2 * i + 1) * all / (2 * count)], k);
  }
  return {values, length};
}

}  // namespace

Fit identify(std::span<const double> sequence, const IdentifyOptions& options) {
  check(options);
  const Sample sample(sequence, std::ssize(sequence));
  if (options.method == Method::likelihood && !options.known) {
    return completed(fit_likelihood(sample, options), sample, options.method);
  }
  const Additive known =
      options.known ? *options.known : fit_likelihood(sample, {.family = Family::additive}).additive;
  return completed(fit_hidden_rho(sequence, known, options), sample, options.method);
}

Fit identify(const Array<double>& image, int axis, const IdentifyOptions& options) {
  check(options);
  require_plane(image, "the image");
  require_within(axis, 0, 1, "axis");
  require(options.method == Method::likelihood && !options.known,
          "an image is fitted only by the likelihood, with nothing known");
  const Sample sample = lines_of(image, axis);
  Fit fit = completed(fit_likelihood(sample, options), sample, options.method);
  if (axis == 0 || fit.plain || image.rows() < kMinSamples) return fit;
  const Fit down = fit_likelihood(lines_of(image, 0), options);
  const IdentifyOptions alike{.family = fit.family};
  return without_row_bias(std::move(fit), down.parameters, [&](const Image& simulated) {
    return fit_likelihood(lines_of(simulated, 1), alike);
  });
}

}  // namespace dimtarget::fields
