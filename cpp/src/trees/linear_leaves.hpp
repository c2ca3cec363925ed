#pragma once

#include "trees/grower.hpp"

namespace dimtarget::trees {

/// Leaves that fit a target by ridge regression on standardised regressors. The sums are the moments of
/// z = (1, regressors, target), and variables have at most kLinearBins bins.
class LinearLeaves final : public LeafModel {
 public:
  /// `target` is read whenever a tree grows, so boosting can update it in place.
  LinearLeaves(const Columns& regressors, std::span<const float> target, double ridge);

  Index sums() const override { return moment_index(padded_size_, 0); }
  int bins() const override { return kLinearBins; }
  void accumulate(std::span<const Row> rows, Variables variables, double* histograms) const override;
  Cut best_cut(const double* histogram, Index min_samples) const override;
  std::vector<double> fit(const double* sums) const override;

 private:
  void gather(std::span<const Row> rows, Array<double>& z) const;

  std::span<const float> target_;
  double ridge_;
  int size_, padded_size_;  // of z
  std::vector<double> means_, scales_;
  Array<float> standardised_;  // [sample][regressor], so that a sample is read from one place
};

}  // namespace dimtarget::trees
