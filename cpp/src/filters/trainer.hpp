#pragma once

#include "dimtarget/learned_filter.hpp"
#include "filters/samples.hpp"
#include "trees/regression.hpp"

namespace dimtarget::filters {

/// A filter to be fitted.
struct Design {
  std::vector<int> chosen;  ///< positions among the candidate features
  trees::RegressionOptions options;
};

/// Fits designs to some of the samples, within the budget.
class Trainer {
 public:
  /// Throws if an option is out of range, or if the budget allows no filter.
  Trainer(const Samples& samples, const LearnOptions& options);

  const Samples& samples() const { return samples_; }
  Threads threads() const { return options_.threads; }
  int candidates() const { return std::ssize(samples_.set.indices); }
  FeatureSet set_of(std::span<const int> chosen) const;

  /// Whether the budget allows a linear model on these features.
  bool affords(std::span<const int> chosen) const { return least_cost(chosen) <= budget_; }

  /// How many trees to boost: as many as were asked for and fit the budget, and at least 1.
  int affordable_trees(std::span<const int> chosen) const;

  /// The user's options, with the defaults for this many trees.
  Design design(std::vector<int> chosen, int trees) const;

  trees::Forest fit(const Design& design, std::span<const trees::Row> rows) const;

  /// Subtracts the tree's value from the error of each sample.
  void subtract(const trees::Tree& tree, const Design& design, std::span<float> errors) const;

  double cost(const Design& design, std::span<const trees::Tree> trees) const;

 private:
  double least_cost(std::span<const int> chosen) const;
  trees::RegressionData data_of(const Design& design) const;

  const Samples& samples_;
  LearnOptions options_;
  double budget_;
  std::vector<trees::Binned> binned_;
};

}  // namespace dimtarget::filters
