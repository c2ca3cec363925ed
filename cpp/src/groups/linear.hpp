#pragma once

// Unbiased estimates from the group mean g of a statistic. If the columns of A are its means in each class, a
// group with shares q has E[g] = A q, which is solved for q by least squares under sum(q) = 1.

#include <string_view>
#include <vector>

#include "groups/rows.hpp"

namespace dimtarget::groups {

/// One group's rows of a Composition.
struct Estimate {
  Row shares, raw, variance;
};

class Adjustment {
 public:
  /// raw <- prior + gain (raw - prior)
  struct Shrinkage {
    ConstRow prior;
    Array<double> gain;
    std::vector<double> error;
  };

  /// The statistic takes the value in row k of `values` with probability weights(j, k) in class j.
  Adjustment(const Array<double>& values, const Array<double>& weights, std::string_view name);

  Index dimensions() const { return means_.rows(); }

  void estimate(ConstRow mean, Index size, const Estimate& out) const;

  Shrinkage shrinkage(ConstRow prior, Index size, double concentration) const;
  void shrink(const Shrinkage& shrinkage, const Estimate& out) const;

 private:
  void constrain(const Estimate& out) const;

  Array<double> means_;    // A
  Array<double> inverse_;  // raw = inverse_ (g - the last column of A) + (0 ... 0, 1)
  Array<double> weights_;
  Array<double> singles_;    // the raw estimate from each row of `values` alone
  Array<double> variances_;  // (i, j): of share i, estimated from one object of class j
};

}  // namespace dimtarget::groups
