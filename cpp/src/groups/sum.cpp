#include "groups/sum.hpp"

#include "dimtarget/groups/counts.hpp"
#include "groups/checks.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {

SumModel::SumModel(const Measurements& measurements, Index size, ConstRow prior)
    : measurements_(measurements),
      size_(size),
      share_(prior[0]),
      unit_(std::sqrt(measurements.variances[1])),
      d_((measurements.means[0] - measurements.means[1]) / unit_),
      e_(measurements.variances[0] / measurements.variances[1] - 1),
      log_weights_(size + 1),
      posterior_(size + 1, 1.0) {
  require(e_ > -1 && std::isfinite(e_), "the variances of the two classes are too far apart");
  const auto log_power = [](double base, Index exponent) { return exponent ? exponent * std::log(base) : 0; };
  double log_orders = 0;
  for (Index k = 0; k <= size; ++k) {
    if (k > 0) log_orders += std::log((size_ - k + 1) / k);
    log_weights_[k] =
        log_orders + log_power(prior[0], k) + log_power(prior[1], size - k) - 0.5 * std::log(size_ + k * e_);
  }
}

double SumModel::excess(const Group& group) const {
  double total = 0;
  for (const Index member : group.members) total += measurements_.values[member] - measurements_.means[1];
  return total / unit_;
}

ConstRow SumModel::posterior(const Group& group) {
  if (group.size == 0) return posterior_;
  const double u = excess(group);
  for (Index k = 0; k <= group.size; ++k)
    posterior_[k] = log_weights_[k] - 0.5 * std::pow(u - k * d_, 2) / (size_ + k * e_);
  const double largest = std::ranges::max(posterior_);
  require(largest > -kInfinity, "the sum of group ", group.id, " is impossible under every count");
  for (double& value : posterior_) value = std::exp(value - largest);
  normalize(posterior_);
  return posterior_;
}

Belief SumModel::posterior_moments(const Group& group) {
  const ConstRow chances = posterior(group);
  Belief count{};
  for (Index k = 0; k <= group.size; ++k) count.mean += k * chances[k];
  for (Index k = 0; k <= group.size; ++k) count.variance += std::pow(k - count.mean, 2) * chances[k];
  return count;
}

// The likelihood is stationary where d^2 V^2 + e^2 V = H^2, with H = u e + d n. Putting V = n + k e there and
// dividing by e gives d^2 e k^2 + b k = c, whose root below loses no digits as e or d goes to 0.
double SumModel::flat_mode(const Group& group) const {
  const double u = excess(group);
  const double b = e_ * e_ + 2 * d_ * d_ * size_;
  const double c = e_ * (u * u - size_) + 2 * u * d_ * size_;
  return 2 * c / (b + std::hypot(e_ * e_, 2 * d_ * (u * e_ + d_ * size_)));
}

Belief SumModel::gaussian_posterior(const Group& group) const {
  const double spread = share_ * (1 - share_);
  const double kept = 1 / (1 + spread * d_ * d_);  // the weight of the prior
  return {size_ * share_ + kept * spread * d_ * (excess(group) - size_ * share_ * d_), kept * size_ * spread};
}

CountTable counts_from_sum(const Evidence& evidence, const Prior& prior) {
  const Batch batch(evidence, prior, {});
  const Group group = batch.only_group();
  SumModel model(two_class_measurements(evidence), group.size, group.prior);
  CountTable table{Array<Index>({group.size + 1, 2}), Array<double>(Shape{group.size + 1})};
  std::ranges::copy(model.posterior(group), table.weights.begin());
  for (Index k = 0; k <= group.size; ++k) {
    table.counts(k, 0) = k;
    table.counts(k, 1) = group.size - k;
  }
  return table;
}

}  // namespace dimtarget::groups
