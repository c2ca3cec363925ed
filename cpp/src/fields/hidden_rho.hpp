#pragma once

#include "dimtarget/fields_identify.hpp"

namespace dimtarget::fields {

struct Search {
  Additive model;
  std::vector<double> trace;
  bool converged = false;
};

/// Seeks hidden_rho alone. The variance of the hidden innovations stays that of `known`.
Search search_hidden_rho(std::span<const double> sequence, const Additive& known,
                         const IdentifyOptions& options);

}  // namespace dimtarget::fields
