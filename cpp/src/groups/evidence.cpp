#include "dimtarget/groups/evidence.hpp"

#include <numbers>

#include "groups/checks.hpp"
#include "groups/kernels.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

// A classifier's 0 means "not seen in training", which the rest of a group must be able to overrule.
constexpr double kPosteriorFloor = 1e-12;

// Admits posteriors that were saved to two or three places.
constexpr double kPosteriorTolerance = 0.02;

void check_posterior(ConstRow row, Index object) {
  const double total = sum(row);
  const bool sums_to_one = std::abs(total - 1) <= kPosteriorTolerance;
  const bool negative = std::ranges::any_of(row, [](double value) { return value < 0; });
  if (sums_to_one && !negative) return;
  require(!negative, "the posterior of object ", object, " is negative");
  require(!std::isnan(total), "the posterior of object ", object, " is NaN");
  require(sums_to_one, "the posteriors of object ", object, " must sum to 1, not ", total);
}

/// The derivative of the log-loss with respect to 1 / temperature, in which the loss is convex.
double loss_slope(const HeldOut& held_out, ConstRow prior, double temperature) {
  const Array<double>& logs = held_out.evidence.log_likelihood;
  std::vector<double> posterior(prior.size());
  double slope = 0;
  for (Index t = 0; t < held_out.truth.size(); ++t) {
    const ConstRow row = row_of(logs, t);
    std::ranges::transform(row, posterior.begin(), [&](double value) { return value / temperature; });
    weigh_logs(posterior, prior, posterior);
    for (Index i = 0; i < logs.cols(); ++i)
      if (posterior[i] > 0) slope += posterior[i] * (row[i] - row[held_out.truth[t]]);
  }
  return slope;
}

}  // namespace

Evidence from_posteriors(const Array<double>& posterior, std::vector<double> training_prior) {
  check_matrix(posterior, "posterior");
  const Index classes = posterior.cols();
  training_prior = checked_shares(std::move(training_prior), classes, "training_prior");
  for (const double share : training_prior) require(share > 0, "training_prior must be positive, not 0");
  for (Index t = 0; t < posterior.shape()[0]; ++t) check_posterior(row_of(posterior, t), t);
  Array<double> logs(posterior.shape());
  std::ranges::transform(posterior, logs.begin(),
                         [](double value) { return std::max(value, kPosteriorFloor); });
  group_kernels().log(logs.data(), logs.size());
  std::vector<double> offsets(classes);
  std::ranges::transform(training_prior, offsets.begin(), [](double share) { return -std::log(share); });
  for (Index t = 0; t < logs.shape()[0]; ++t) add(offsets, row_of(logs, t));
  return {.log_likelihood = std::move(logs), .training_prior = std::move(training_prior)};
}

Evidence from_labels(Array<Index> labels, const Array<double>& confusion) {
  const Index classes = confusion.cols();
  Array<double> rates = checked_rates(confusion, classes);
  check_indices(labels, labels.size(), classes, "labels");
  Array<double> logs({labels.size(), classes});
  for (Index t = 0; t < labels.size(); ++t)
    for (Index i = 0; i < classes; ++i) logs(t, i) = std::log(rates(i, labels[t]));
  return {.log_likelihood = std::move(logs), .labels = std::move(labels), .confusion = std::move(rates)};
}

Evidence from_measurements(Measurements measurements) {
  check(measurements);
  const auto& [values, means, variances] = measurements;
  Array<double> logs({values.size(), std::ssize(means)});
  for (Index i = 0; i < logs.cols(); ++i) {
    const double log_area = std::log(2 * std::numbers::pi * variances[i]);
    for (Index t = 0; t < values.size(); ++t)
      logs(t, i) = -0.5 * (std::pow(values[t] - means[i], 2) / variances[i] + log_area);
  }
  return {.log_likelihood = std::move(logs), .measurements = std::move(measurements)};
}

double fit_temperature(const HeldOut& held_out, const std::vector<double>& prior) {
  check(held_out);
  const std::vector<double> shares = checked_prior(prior, held_out.evidence);
  for (Index t = 0; t < held_out.truth.size(); ++t) {
    const Index truth = held_out.truth[t];
    require(shares[truth] > 0 && held_out.evidence.log_likelihood(t, truth) > -kInfinity, "object ", t,
            " is impossible under its true class, at any temperature");
  }
  double cold = 0x1p-6;
  double hot = 0x1p16;
  while (hot > cold * (1 + 1e-8)) {
    const double middle = std::sqrt(cold * hot);
    (loss_slope(held_out, shares, middle) >= 0 ? cold : hot) = middle;
  }
  return cold;
}

Array<double> tempered(Array<double> log_likelihood, double temperature) {
  require(temperature > 0 && temperature < kInfinity, "temperature must be positive and finite, not ",
          temperature);
  for (double& value : log_likelihood) value /= temperature;
  return log_likelihood;
}

}  // namespace dimtarget::groups
