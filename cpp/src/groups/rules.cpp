#include "groups/rules.hpp"

namespace dimtarget::groups {
namespace {

constexpr int kSweeps = 50;

std::vector<double> expected_counts(const Array<double>& posterior) {
  std::vector<double> counts(posterior.cols());
  for (Index t = 0; t < posterior.shape()[0]; ++t) add(row_of(posterior, t), counts);
  return counts;
}

/// The chain rule, with the classes of the earlier objects replaced by their expected counts. Exact if every
/// object is certain, and for two objects.
double sequential_evidence(const Group& group, double concentration) {
  std::vector<double> weights(group.prior.begin(), group.prior.end());
  std::vector<double> posterior(group.classes());
  double log_evidence = 0;
  for (Index t = 0; t < group.size; ++t) {
    log_evidence +=
        std::log(weigh(row_of(group.likelihood, t), weights, posterior)) - std::log1p(t / concentration);
    for (Index i = 0; i < group.classes(); ++i) weights[i] += posterior[i] / concentration;
  }
  return log_evidence;
}

std::vector<Index> most_doubtful_first(const Group& group) {
  std::vector<double> confidence(group.size);
  for (Index t = 0; t < group.size; ++t) confidence[t] = std::ranges::max(row_of(group.alone, t));
  std::vector<Index> order(group.size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index t) { return confidence[t]; });
  return order;
}

/// An estimate can put 0 on every class that an object may have. That object is judged alone.
void weigh_with_estimate(const Batch& batch, const Group& group, Index t, ConstRow shares, Row posterior) {
  if (!weigh_logs(batch.log_likelihood(group, t), shares, posterior))
    std::ranges::copy(row_of(group.alone, t), posterior.begin());
}

}  // namespace

double judge_alone(const Group& group, Array<double>& posterior) {
  double log_evidence = 0;
  for (Index t = 0; t < group.size; ++t)
    log_evidence += std::log(weigh(row_of(group.likelihood, t), group.prior, row_of(posterior, t)));
  return log_evidence;
}

double leave_one_out(const Group& group, double concentration, Array<double>& posterior) {
  std::ranges::copy(group.alone, posterior.begin());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    const std::vector<double> counts = expected_counts(posterior);
    for (Index t = 0; t < group.size; ++t) {
      const Row belief = row_of(posterior, t);
      for (Index i = 0; i < group.classes(); ++i)
        belief[i] = group.prior[i] + (counts[i] - belief[i]) / concentration;
      weigh(row_of(group.likelihood, t), belief, belief);
    }
  }
  return sequential_evidence(group, concentration);
}

void plug_in(const Batch& batch, const Group& group, ConstRow shares, Array<double>& posterior) {
  for (Index t = 0; t < group.size; ++t) weigh_with_estimate(batch, group, t, shares, row_of(posterior, t));
}

void remove_softly(const Group& group, Array<double>& posterior) {
  // No decision feeds back, so going from last to first turns the removals into sums, which cannot cancel.
  const std::vector<Index> order = most_doubtful_first(group);
  std::vector<double> left(group.classes());
  for (auto t = order.rbegin(); t != order.rend(); ++t) {
    add(row_of(group.alone, *t), left);
    weigh(row_of(group.likelihood, *t), left, row_of(posterior, *t));
  }
}

void remove_hard(const Batch& batch, const Group& group, const Decider& decider, Array<double>& posterior) {
  std::vector<double> left = expected_counts(group.alone);
  std::vector<double> of_classes(decider.classes());
  for (const Index t : most_doubtful_first(group)) {
    const Row belief = row_of(posterior, t);
    weigh_with_estimate(batch, group, t, left, belief);
    const Index label = decider.decide(belief, of_classes).label;
    if (of_classes[label] == 0) continue;
    for (Index v = 0; v < group.classes(); ++v)
      if (decider.type_class()[v] == label) left[v] = std::max(0.0, left[v] - belief[v] / of_classes[label]);
  }
}

}  // namespace dimtarget::groups
