#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/format.hpp"
#include "trees/kernels.hpp"

namespace dimtarget::trees {

inline constexpr int kMaxLeaves = 1 << 14;
inline constexpr int kMaxTrees = 1 << 12;

/// Samples stored by column: each pointer leads to one quantity's value in every sample.
using Columns = std::vector<const float*>;

/// Splits on some `variables`, and holds in each leaf an intercept and a weight for each of its `regressors`.
class Tree {
 public:
  /// `coefficients` goes leaf by leaf, with the intercept first.
  Tree(std::vector<Split> splits, std::span<const float> coefficients, double mean_depth);

  int leaves() const { return std::ssize(splits_) + 1; }
  int regressors() const { return coefficients_.rows() - 1; }

  /// The mean depth of the training samples' leaves.
  double mean_depth() const { return mean_depth_; }

  /// The value at one sample, for a tree without regressors. A NaN goes to the lower side.
  float operator()(const float* variables) const {
    return coefficients_[leaf_of([=](int v) { return variables[v]; })];
  }

  /// sums[i] += the value at sample i, for `first` <= i < `end`.
  void add_to(float* sums, const Columns& variables, const Columns& regressors, Index first, Index end) const;

  void write(model::Writer& writer) const;
  static Tree read(model::Reader& reader, int variables, int regressors);

 private:
  template <class Variable>
  int leaf_of(const Variable& variable) const {
    int node = splits_.empty() ? ~0 : 0;
    while (node >= 0) node = children_[node][variable(splits_[node].variable) > splits_[node].threshold];
    return ~node;
  }

  std::vector<Split> splits_;
  std::vector<std::array<int, 2>> children_;  // of each split: a later split, or ~leaf
  Array<float> coefficients_;                 // as in TreeView
  double mean_depth_;
};

/// Trees whose values add up.
using Forest = std::vector<Tree>;

void write_forest(model::Writer& writer, const Forest& forest);
Forest read_forest(model::Reader& reader, int variables, int regressors);

}  // namespace dimtarget::trees
