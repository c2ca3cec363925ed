#pragma once

#include "trees/grower.hpp"

namespace dimtarget::trees {

struct RegressionData {
  Columns regressors;
  Columns variables;
  std::vector<const Binned*> binned;  ///< the variables, in kLinearBins bins
  std::span<const float> target;
};

struct RegressionOptions {
  bool boosted = false;  ///< a linear model and then `trees` trees, instead of one tree
  int trees = 0;
  GrowOptions grow;
  double ridge = 1;
  double budget = std::numeric_limits<double>::infinity();  ///< for operations(); enough for a linear model
};

/// The comparisons, multiplications and additions that the trees take for the mean training sample.
double operations(std::span<const Tree> trees);

/// Trees with linear leaves that fit the target, by least squares over `rows`.
Forest fit_regression(const RegressionData& data, std::span<const Row> rows, const RegressionOptions& options,
                      Threads threads);

}  // namespace dimtarget::trees
