#include "filters/trainer.hpp"

#include <numeric>

#include "image/parallel.hpp"

namespace dimtarget::filters {
namespace {

constexpr int kBoostedTrees = 16;
constexpr int kBoostedVariables = 7;  // a tree's time grows with them, and more hardly lower the error

}  // namespace

Trainer::Trainer(const Samples& samples, const LearnOptions& options)
    : samples_(samples),
      options_(options),
      budget_(options.budget.value_or(std::numeric_limits<double>::infinity())) {
  const int count = options.trees.value_or(1);
  require(count >= 1 && count <= trees::kMaxTrees, "trees must be from 1 to ", trees::kMaxTrees, ", not ",
          count);
  const trees::RegressionOptions single = design({0}, 1).options;
  single.grow.check();
  require(single.ridge > 0 && std::isfinite(single.ridge), "ridge must be finite and above 0, not ",
          single.ridge);

  std::vector<int> all(candidates());
  std::iota(all.begin(), all.end(), 0);
  double least = least_cost(all);
  if (samples.set.bank != Bank::ring) {
    for (const int candidate : all) least = std::min(least, least_cost({&candidate, 1}));
  }
  require(budget_ >= least, "a budget of ", budget_,
          " operations per pixel is impossible: the cheapest filter on these features takes ", least);
  samples.require_enough();

  const Channels layout(samples.set);
  binned_.resize(layout.variables);
  parallel_for(layout.variables, options.threads, [&](Index v) {
    binned_[v] = {samples.channels[layout.features + v].data(), samples.size(), trees::kLinearBins};
  });
}

FeatureSet Trainer::set_of(std::span<const int> chosen) const {
  FeatureSet set{samples_.set.bank};
  for (const int position : chosen) set.indices.push_back(samples_.set.indices[position]);
  return set;
}

double Trainer::least_cost(std::span<const int> chosen) const {
  return cost_of(set_of(chosen)) + 2 * std::ssize(chosen);
}

int Trainer::affordable_trees(std::span<const int> chosen) const {
  const int leaves = design({chosen.begin(), chosen.end()}, 2).options.grow.leaves;
  const double each = 2 * std::ssize(chosen) + std::log2(leaves);
  return std::clamp<double>((budget_ - least_cost(chosen)) / each, 1, options_.trees.value_or(kBoostedTrees));
}

Design Trainer::design(std::vector<int> chosen, int trees) const {
  const bool ring = samples_.set.bank == Bank::ring;  // its features are many, and collinear
  const trees::RegressionOptions options{
      .boosted = trees > 1,
      .trees = trees,
      .grow = {.leaves = options_.leaves.value_or(ring         ? 8
                                                  : trees == 1 ? 64
                                                               : 16),
               .min_samples = options_.min_samples.value_or(ring ? 1000 : 200),
               .max_depth = options_.max_depth.value_or(trees::kMaxLeaves),
               .rate = options_.rate.value_or(1 / std::sqrt(trees)),
               .variables = trees > 1 ? kBoostedVariables : std::numeric_limits<int>::max()},
      .ridge = options_.ridge.value_or(ring ? 100 : 1),

      .budget = budget_ - cost_of(set_of(chosen))};
  return {std::move(chosen), options};
}

trees::RegressionData Trainer::data_of(const Design& design) const {
  trees::RegressionData data;
  data.target = samples_.target();
  for (const int k : design.chosen) data.regressors.push_back(samples_.channels[k].data());
  const int variables = Channels(set_of(design.chosen)).variables;
  // The ring bank's features are all chosen, in order, so its own variables follow from the same rule.
  for (const int v : std::span(design.chosen).first(variables)) {
    data.variables.push_back(samples_.channels[candidates() + v].data());
    data.binned.push_back(&binned_[v]);
  }
  return data;
}

trees::Forest Trainer::fit(const Design& design, std::span<const trees::Row> rows) const {
  return trees::fit_regression(data_of(design), rows, design.options, threads());
}

void Trainer::subtract(const trees::Tree& tree, const Design& design, std::span<float> errors) const {
  const trees::RegressionData data = data_of(design);
  std::vector<float> values(errors.size());
  tree.add_to(values.data(), data.variables, data.regressors, 0, std::ssize(values));
  std::ranges::transform(errors, values, errors.begin(), std::minus{});
}

double Trainer::cost(const Design& design, std::span<const trees::Tree> trees) const {
  return cost_of(set_of(design.chosen)) + trees::operations(trees);
}

}  // namespace dimtarget::filters
