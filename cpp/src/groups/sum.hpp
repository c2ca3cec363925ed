#pragma once

// The count k of the first of two normal classes, from the sum z of n measurements. With d and e the
// differences of the class means and variances, u = z - n m_2 is normal with mean k d and variance V = n v_2
// + k e.

#include "groups/batch.hpp"

namespace dimtarget::groups {

struct Belief {
  double mean, variance;
};

/// Serves groups of one size.
class SumModel {
 public:
  SumModel(const Measurements& measurements, Index size, ConstRow prior);

  /// For k = 0 ... n, under the binomial prior.
  ConstRow posterior(const Group& group);
  Belief posterior_moments(const Group& group);

  /// The likeliest real k, not clipped.
  double flat_mode(const Group& group) const;

  /// With the binomial replaced by a Gaussian, and e = 0.
  Belief gaussian_posterior(const Group& group) const;

 private:
  double excess(const Group& group) const;

  const Measurements& measurements_;
  double size_, share_;
  double unit_;  // the second class's deviation, in which u, d and e are measured
  double d_, e_;
  std::vector<double> log_weights_;  // the terms that do not depend on u
  std::vector<double> posterior_;
};

}  // namespace dimtarget::groups
