#pragma once

#include <limits>

#include "trees/bins.hpp"
#include "trees/sampling.hpp"
#include "trees/tree.hpp"

namespace dimtarget::trees {

using Variables = std::span<const Binned* const>;

struct Cut {
  double gain = 0;
  int bin = 0;  ///< the last one on the lower side
};

/// What a tree's leaves fit. It sees a set of samples only through sums over them, which add and subtract.
/// The first sum counts the samples. A histogram holds the sums of each bin of one variable.
class LeafModel {
 public:
  virtual ~LeafModel() = default;

  virtual Index sums() const = 0;
  virtual int bins() const = 0;

  /// Adds the samples, in their order, to one histogram after another.
  virtual void accumulate(std::span<const Row> rows, Variables variables, double* histograms) const = 0;

  /// The cut that lowers the loss most and leaves `min_samples` on each side. Its gain is 0 if there is none.
  virtual Cut best_cut(const double* histogram, Index min_samples) const = 0;

  /// A leaf's intercept and weights.
  virtual std::vector<double> fit(const double* sums) const = 0;
};

struct GrowOptions {
  int leaves = 32;
  Index min_samples = 20;  ///< in a leaf
  int max_depth = kMaxLeaves;
  double max_mean_depth = std::numeric_limits<double>::infinity();
  double rate = 1;                                  ///< scales the leaves' values
  int variables = std::numeric_limits<int>::max();  ///< the most that one tree may use; trees take turns

  /// Throws if an option is out of range.
  void check() const;
};

/// Grows trees by splitting the leaf that gains most. It keeps its memory from one tree to the next.
class Grower {
 public:
  /// The model and the variables must outlive the grower.
  Grower(const LeafModel& model, Variables variables, Threads threads)
      : model_(model), all_variables_(variables), threads_(threads) {}

  Tree grow(std::vector<Row> rows, const GrowOptions& options);

 private:
  struct Leaf;

  Index histogram_size() const { return model_.bins() * model_.sums(); }
  std::vector<double> sum_of_bins(const double* histogram, int count) const;
  std::vector<int> deal_variables();
  bool may_split(const Leaf& leaf) const;
  void scan(Leaf& leaf, Variables variables);
  void choose_cut(Leaf& leaf);
  void release(Leaf& leaf);
  Leaf split(Leaf& leaf);
  void examine(Leaf& lower, Leaf& upper);

  const LeafModel& model_;
  Variables all_variables_;
  std::vector<int> turns_;                // how many trees each of them has served
  std::vector<const Binned*> variables_;  // this tree's
  Index trees_grown_ = 0;
  Threads threads_;
  GrowOptions options_;
  std::vector<Array<double>> spare_histograms_;
  Index histograms_in_use_ = 0;
  std::vector<Row> moved_;
};

}  // namespace dimtarget::trees
