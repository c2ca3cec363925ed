#include "groups/estimation.hpp"

#include "groups/checks.hpp"
#include "groups/em.hpp"
#include "groups/sum.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

using enum Method;

constexpr int kMaxCycles = 1000;

// A class with no share in the prior would get no posterior, and make the next cycle singular.
constexpr double kSmallestInnerPrior = 1e-3;

bool is_matching(Method method) { return method == mean_matching || method == moment_matching; }
bool is_adjusted(Method method) { return method == acc || method == pacc || is_matching(method); }
bool is_from_sum(Method method) {
  return method == count_mean || method == count_mode || method == count_flat || method == count_gaussian;
}

void check_settings(const Estimator& estimator) {
  const auto& [method, confusion, held_out, cycles, shrink, concentration] = estimator;
  require(!confusion || method == acc, "confusion applies only to acc");
  require(!held_out || method == acc || method == pacc, "held_out applies only to acc and pacc");
  require(!confusion || !held_out, "give confusion or held_out, not both");
  require(cycles >= 1 && cycles <= kMaxCycles, "cycles must be from 1 to ", kMaxCycles, ", not ", cycles);
  require(cycles == 1 || method == pacc, "cycles applies only to pacc");
  require(!shrink || (is_adjusted(method) && cycles == 1),
          "shrink applies only to acc, one cycle of pacc, mean_matching and moment_matching");
  require(!concentration || shrink || method == em,
          "an estimator's concentration applies only to em and shrink");
  check_concentration(concentration);
  require(method != em || concentration != kInfinity, "the concentration of em must be finite");
}

void check_needs(const Estimator& estimator, const Evidence& evidence) {
  const Method method = estimator.method;
  require(method != pacc || estimator.held_out, "pacc needs held_out objects");
  require(method != acc || estimator.held_out || estimator.confusion || !evidence.confusion.empty(),
          "acc needs a confusion matrix or held_out objects");
  if (estimator.held_out) {
    check(*estimator.held_out);
    const Index classes = estimator.held_out->evidence.log_likelihood.cols();
    require(classes == evidence.log_likelihood.cols(), "held_out has ", classes, " classes, not ",
            evidence.log_likelihood.cols());
    require(estimator.held_out->evidence.confusion.empty() == evidence.confusion.empty(),
            "held_out and the evidence must both be hard labels, or neither");
  }
  if (is_matching(method) || is_from_sum(method)) {
    const auto& variances = two_class_measurements(evidence).variances;
    require(method != count_gaussian || variances[0] == variances[1],
            "count_gaussian needs equal variances; mean_matching with shrink does not");
  }
}

/// The class that an object gets by itself. Hard labels are taken as they are.
Index answer(const Evidence& evidence, Index object, ConstRow posterior) {
  return evidence.labels.empty() ? argmax(posterior) : evidence.labels[object];
}

Adjustment calibrate_on_confusion(const Array<double>& confusion, Index classes) {
  Array<double> answers({classes, classes}, 0);
  for (Index i = 0; i < classes; ++i) answers(i, i) = 1;
  return {answers, checked_rates(confusion, classes), "the confusion matrix"};
}

/// Only the statistic's mean and variance matter, and two points a deviation from the mean have both.
Adjustment calibrate_on_moments(const Measurements& measurements, bool squared) {
  Array<double> values({4, 1});
  Array<double> weights({2, 4}, 0);
  for (Index i = 0; i < 2; ++i) {
    const double m = measurements.means[i];
    const double v = measurements.variances[i];
    const double mean = squared ? m * m + v : m;
    const double deviation = std::sqrt(squared ? 2 * v * v + 4 * m * m * v : v);
    values[2 * i] = mean - deviation;
    values[2 * i + 1] = mean + deviation;
    weights(i, 2 * i) = weights(i, 2 * i + 1) = 0.5;
  }
  return {values, weights, squared ? "matching the mean square" : "matching the mean"};
}

Belief count_from_sum(Method method, SumModel& model, const Group& group) {
  if (method == count_mean) return model.posterior_moments(group);
  if (method == count_gaussian) return model.gaussian_posterior(group);
  return {method == count_flat ? model.flat_mode(group) : argmax(model.posterior(group)), 0};
}

}  // namespace

Estimation::Estimation(const Batch& batch, const Estimator& estimator)
    : batch_(batch), estimator_(estimator) {
  check_settings(estimator);
  check_needs(estimator, batch.evidence());
  if (!is_adjusted(estimator.method)) return;
  for (Index id = 0; id < batch.groups(); ++id) {
    const ConstRow prior = batch.prior(batch.size(id));
    if (!adjustments_.contains(prior.data())) adjustments_.emplace(prior.data(), calibrate(prior));
  }
}

bool Estimation::gives_variance() const {
  const Method method = estimator_.method;
  return is_adjusted(method) || method == count_mean || method == count_gaussian;
}

Adjustment Estimation::calibrate(ConstRow prior) const {
  const Evidence& evidence = batch_.evidence();
  if (estimator_.held_out) return calibrate_on_held_out(*estimator_.held_out, prior);
  if (estimator_.method == acc)
    return calibrate_on_confusion(estimator_.confusion.value_or(evidence.confusion), batch_.classes());
  return calibrate_on_moments(evidence.measurements, estimator_.method == moment_matching);
}

Adjustment Estimation::calibrate_on_held_out(const HeldOut& held_out, ConstRow prior) const {
  const auto& [evidence, truth] = held_out;
  Array<double> values(evidence.log_likelihood.shape());
  Array<double> weights({batch_.classes(), truth.size()}, 0);
  for (Index t = 0; t < truth.size(); ++t) {
    const Row value = row_of(values, t);
    require(weigh_logs(row_of(evidence.log_likelihood, t), prior, value), "held-out object ", t,
            " is impossible under every class that the prior allows");
    weights(truth[t], t) = 1;
    if (estimator_.method == pacc) continue;
    const Index decided = answer(evidence, t, value);
    std::ranges::fill(value, 0);
    value[decided] = 1;
  }
  for (Index i = 0; i < batch_.classes(); ++i)
    require(normalize(row_of(weights, i)) > 0, "held_out has no object of class ", i);
  return {values, weights, "the confusion matrix of the held-out objects"};
}

void Estimation::mean_statistic(const Group& group, Row mean) const {
  const Method method = estimator_.method;
  const Evidence& evidence = batch_.evidence();
  std::ranges::fill(mean, 0);
  for (Index t = 0; t < group.size; ++t) {
    if (method == cc || method == acc) {
      ++mean[answer(evidence, group.members[t], row_of(group.alone, t))];
    } else if (is_matching(method)) {
      const double value = evidence.measurements.values[group.members[t]];
      mean[0] += method == mean_matching ? value : value * value;
    } else {
      add(row_of(group.alone, t), mean);
    }
  }
  for (double& value : mean) value /= group.size;
}

void Estimation::repeat(const Group& group, const Estimate& out) const {
  std::vector<double> inner(group.classes());
  std::vector<double> posterior(group.classes());
  for (int cycle = 1; cycle < estimator_.cycles; ++cycle) {
    for (Index i = 0; i < group.classes(); ++i)
      inner[i] = group.prior[i] > 0 ? std::max(out.shares[i], kSmallestInnerPrior) : 0;
    std::vector<double> mean(group.classes());
    for (Index t = 0; t < group.size; ++t) {
      weigh(row_of(group.likelihood, t), inner, posterior);
      add(posterior, mean);
    }
    normalize(mean);
    calibrate(inner).estimate(mean, group.size, out);
  }
}

Estimation::Worker Estimation::adjusted_worker(Index size) const {
  const ConstRow prior = batch_.prior(size);
  const Adjustment& adjustment = adjustments_.at(prior.data());
  std::optional<Adjustment::Shrinkage> shrinkage;
  if (estimator_.shrink)
    shrinkage = adjustment.shrinkage(prior, size, estimator_.concentration.value_or(kInfinity));
  return [this, &adjustment, shrinkage, mean = std::vector<double>(adjustment.dimensions())](
             const Group& group, const Estimate& out) mutable {
    mean_statistic(group, mean);
    adjustment.estimate(mean, group.size, out);
    if (shrinkage) adjustment.shrink(*shrinkage, out);
    if (estimator_.cycles > 1) repeat(group, out);
  };
}

Estimation::Worker Estimation::sum_worker(Index size) const {
  return [method = estimator_.method,
          model = SumModel(batch_.evidence().measurements, size, batch_.prior(size))](
             const Group& group, const Estimate& out) mutable {
    const Belief count = count_from_sum(method, model, group);
    out.raw[0] = count.mean / group.size;
    out.raw[1] = 1 - out.raw[0];
    for (Index i = 0; i < 2; ++i) {
      out.shares[i] = std::clamp(out.raw[i], 0.0, 1.0);
      out.variance[i] = count.variance / group.size / group.size;
    }
  };
}

Estimation::Worker Estimation::worker(Index size) const {
  if (is_adjusted(estimator_.method)) return adjusted_worker(size);
  if (is_from_sum(estimator_.method)) return sum_worker(size);
  return [this](const Group& group, const Estimate& out) {
    if (estimator_.method == em)
      expectation_maximization(group, estimator_.concentration.value_or(0), out.shares);
    else
      mean_statistic(group, out.shares);
    std::ranges::copy(out.shares, out.raw.begin());
  };
}

Composition composition(const Evidence& evidence, const Estimator& estimator, const Prior& prior,
                        const Grouping& grouping, Threads threads) {
  const Batch batch(evidence, prior, grouping);
  const Estimation estimation(batch, estimator);
  Array<double> shares({batch.groups(), batch.classes()});
  for (Index id = 0; id < batch.groups(); ++id)
    if (batch.size(id) == 0) std::ranges::copy(batch.prior(0), shares.row(id));
  Array<double> raw = shares;
  Array<double> variance(shares.shape(), 0);
  batch.for_each(threads, [&](Index size) {
    return [&, estimate = estimation.worker(size)](const Group& group) {
      estimate(group, {row_of(shares, group.id), row_of(raw, group.id), row_of(variance, group.id)});
    };
  });
  Composition result{std::move(shares), std::move(raw), {}};
  if (estimation.gives_variance()) result.variance = std::move(variance);
  return result;
}

}  // namespace dimtarget::groups
