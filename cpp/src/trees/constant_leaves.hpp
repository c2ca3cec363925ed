#pragma once

#include "trees/grower.hpp"

namespace dimtarget::trees {

/// The first two derivatives of one sample's weighted loss with respect to its score.
struct Derivatives {
  double gradient = 0;
  double curvature = 0;
};

/// Leaves that take one Newton step, -G / (H + ridge), for their sums G of gradients and H of curvatures.
class ConstantLeaves final : public LeafModel {
 public:
  /// `derivatives` is read whenever a tree grows, so boosting can update it in place.
  ConstantLeaves(std::span<const Derivatives> derivatives, int bins, double ridge)
      : derivatives_(derivatives), bins_(bins), ridge_(ridge) {}

  Index sums() const override { return kSums; }
  int bins() const override { return bins_; }
  void accumulate(std::span<const Row> rows, Variables variables, double* histograms) const override;
  Cut best_cut(const double* histogram, Index min_samples) const override;
  std::vector<double> fit(const double* sums) const override;

 private:
  enum { kCount, kGradient, kCurvature, kSums = 4 };  // padded, so that no bin straddles a cache line

  std::span<const Derivatives> derivatives_;
  int bins_;
  double ridge_;
};

}  // namespace dimtarget::trees
