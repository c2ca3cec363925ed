#pragma once

// From data back to a doubly stochastic model.

#include <span>
#include <string>

#include "dimtarget/fields.hpp"

namespace dimtarget::fields {

enum class Method {
  likelihood,
  em,              ///< of hidden_rho alone; consistent but slow
  published,       ///< MAP and an exact step in turn. Inconsistent: it ends near 1 whatever the truth.
  published_sign,  ///< the same with steps of 0.2 / t
};

/// Whose likelihood is maximised. `best` fits both and keeps the likelier.
enum class Family { best, tanh, additive };

struct IdentifyOptions {
  Method method = Method::likelihood;
  Family family = Family::best;
  /// Fixes the additive model's rho, innovation variance and spread^2 (1 - hidden_rho^2), so that only
  /// hidden_rho is sought. Methods other than `likelihood` take these from the likelihood if it is empty.
  std::optional<Additive> known{};
  double start = 0.5;  ///< the first hidden_rho of those methods
  int max_iterations = 100;
};

/// As `DoublyStochastic` means them.
struct Parameters {
  double rho = 0;
  double hidden_rho = 0;
  double spread = 0;
  double variance = 0;
};

struct Fit {
  Parameters parameters;
  /// Standard errors; infinite for what the data cannot tell, and empty if only hidden_rho was sought.
  std::optional<Parameters> errors;
  double mean = 0;
  Family family = Family::additive;
  Additive additive;    ///< the published model's own fit
  double deviance = 0;  ///< -2 log likelihood, given the first sample of each line
  bool plain = false;   ///< the correlation does not vary measurably, so spread and hidden_rho are 0
  bool converged = false;
  std::vector<double> trace;  ///< hidden_rho after each iteration
  std::string report;
};

inline constexpr Index kMinSamples = 32;

/// Samples that are not finite are gaps, in a sequence and in an image.
Fit identify(std::span<const double> sequence, const IdentifyOptions& options = {});

/// Fits the columns (axis 0) or the rows (axis 1) of an image, using evenly spaced lines of about 130,000
/// samples in all. The errors allow for the likeness of neighbouring lines. Along rows, `parameters` and
/// `errors` also allow for the mixing of rows; the other members describe the rows as they are.
Fit identify(const Array<double>& image, int axis, const IdentifyOptions& options = {});

/// The tanh model whose local correlation has the same mean, deviation and correlation of neighbours.
/// Its variance is the additive model's if the correlation changes from sample to sample.
Parameters to_tanh(const Additive& model);

}  // namespace dimtarget::fields
