#pragma once

// Estimates of the share of each class in a group.

#include <optional>

#include "dimtarget/groups/evidence.hpp"

namespace dimtarget::groups {

enum class Method {
  em,    ///< maximum likelihood
  cc,    ///< classify and count
  pcc,   ///< the mean posterior
  acc,   ///< `cc` with its bias removed; needs hard labels, `confusion` or `held_out`
  pacc,  ///< `pcc` with its bias removed; needs `held_out`

  // The rest need measurements of two classes.
  mean_matching,    ///< from the mean measurement
  moment_matching,  ///< from the mean square
  count_mean,       ///< the mean of the posterior over the count, given the sum of the measurements
  count_mode,       ///< its mode
  count_flat,       ///< its mode under a flat prior, in closed form
  count_gaussian,   ///< its mode under a Gaussian prior, in closed form; needs equal variances
};

/// A setting that the method would ignore is an error.
struct Estimator {
  Method method = Method::em;
  /// For `acc`: (true class, decided class), as counts or with rows that sum to 1.
  std::optional<Array<double>> confusion{};
  std::optional<HeldOut> held_out{};
  /// For `pacc`: each further cycle takes the last estimate as the prior.
  int cycles = 1;
  /// Moves an unbiased estimate toward the prior by the amount that gives the least mean-square error.
  bool shrink = false;
  /// How shares vary between groups, for `shrink`; see RecognitionOptions. `em` adds this many objects,
  /// shared out by the prior.
  std::optional<double> concentration{};
};

/// Each array is (groups, classes). An empty group gets the prior, with no variance.
struct Composition {
  Array<double> shares;  ///< non-negative, with sum 1
  Array<double> raw;     ///< before that constraint; the adjusted estimates are unbiased only here
  /// Of `raw` for a group with these shares. After shrinking, and for `count_mean` and `count_gaussian`, the
  /// mean-square error.
  std::optional<Array<double>> variance;
};

Composition composition(const Evidence& evidence, const Estimator& estimator = {}, const Prior& prior = {},
                        const Grouping& grouping = {}, Threads threads = {});

}  // namespace dimtarget::groups
