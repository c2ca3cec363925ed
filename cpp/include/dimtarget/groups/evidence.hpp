#pragma once

// What is known of each object and of the population. Bad input throws std::invalid_argument.

#include <map>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget::groups {

inline constexpr Index kMaxClasses = 1000;

/// One number for each object, normal within each class.
struct Measurements {
  Array<double> values;
  std::vector<double> means;
  std::vector<double> variances;
};

/// Only `log_likelihood` is required. The `from_` functions fill the rest, which some estimators need.
struct Evidence {
  /// (objects, classes), natural logarithms. -infinity rules a class out. A row's offset changes no decision.
  Array<double> log_likelihood;
  std::vector<double> training_prior{};
  Array<Index> labels{};
  Array<double> confusion{};
  Measurements measurements{};
};

/// Divides a classifier's posteriors, floored at 1e-12, by the class shares that it was trained with.
Evidence from_posteriors(const Array<double>& posterior, std::vector<double> training_prior);

/// Hard labels. `confusion` is (true class, label), as counts or with rows that sum to 1.
Evidence from_labels(Array<Index> labels, const Array<double>& confusion);

Evidence from_measurements(Measurements measurements);

/// The shares of the classes in the population.
struct Prior {
  /// If empty, the training prior of the evidence, or else equal shares.
  std::vector<double> shares{};
  /// Replaces `shares` in groups of the listed sizes.
  std::map<Index, std::vector<double>> by_size{};
};

/// Which objects belong together. By default they all do.
struct Grouping {
  Array<Index> group{};  ///< for each object, from 0 to count - 1
  Index count = 1;       ///< a group may be empty
};

/// Objects of known class that the classifier was not trained on.
struct HeldOut {
  Evidence evidence;
  Array<Index> truth;
};

/// The divisor of the log-likelihoods, from 2^-6 to 2^16, that gives the least log-loss.
double fit_temperature(const HeldOut& held_out, const std::vector<double>& prior = {});

/// Divides log-likelihoods by a temperature.
Array<double> tempered(Array<double> log_likelihood, double temperature);

}  // namespace dimtarget::groups
