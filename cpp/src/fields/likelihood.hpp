#pragma once

#include "dimtarget/fields_identify.hpp"
#include "fields/matrix.hpp"

namespace dimtarget::fields {

/// (atanh rho, atanh hidden_rho, ln spread, ln variance); for the additive family, ln innovation variance.
using Coordinates = Vector;

struct Optimum {
  Family family;
  Coordinates at;
  Matrix covariance;
  double deviance = 0;
  bool converged = false;
  Vector trace;
};

struct Observed {
  const Image& lines;  ///< with zero mean and about unit variance; NaN is a gap
  /// Added to the tanh model's innovations, which could otherwise shrink without end onto equal neighbours.
  double rounding_variance;
};

/// By Newton's method. It gives up once it clearly cannot get below the `rival` deviance.
Optimum maximise_likelihood(const Observed& data, Family family, Coordinates start, int max_iterations,
                            std::optional<double> rival = {});

}  // namespace dimtarget::fields
