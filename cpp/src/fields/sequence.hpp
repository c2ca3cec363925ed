#pragma once

#include "dimtarget/fields_hidden.hpp"
#include "fields/moments.hpp"

namespace dimtarget::fields {

/// The bulk of a sequence's finite samples, without the bursts that the additive model has while |rho| > 1.
/// They would swamp a plain mean.
struct Bulk {
  double low, high;  ///< about 6 deviations either side of the median
  double mean;       ///< of the values clipped to these

  explicit Bulk(std::span<const double> values);
  double clipped(double x) const { return std::isfinite(x) ? std::min(std::max(x, low), high) : kGap; }
};

/// `neighbours`, unless null, receives the covariance of the errors at steps i and i + 1.
Posterior solve_posterior(std::span<const double> sequence, const Additive& model, double mean,
                          double* neighbours);

}  // namespace dimtarget::fields
