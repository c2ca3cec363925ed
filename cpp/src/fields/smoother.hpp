#pragma once

#include "dimtarget/fields_hidden.hpp"

namespace dimtarget::fields {

struct Smoothed {
  Array<double> values;
  int iterations = 0;
  bool converged = false;
};

/// The next width from `cols` up at which the cosine transform is quick.
Index quick_width(Index cols);

/// Solves (P + diag(weights)) p = right by conjugate gradients, where P is the prior's precision matrix.
/// The arrays have a quick width. Zero weights in the padding leave the rest of the solution as it was.
Smoothed smooth(const Array<double>& weights, Array<double> right, const Prior& prior,
                const MapOptions& options, Threads threads);

}  // namespace dimtarget::fields
