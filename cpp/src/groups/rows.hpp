#pragma once

// Arithmetic on one row of probabilities.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "dimtarget/array.hpp"

namespace dimtarget::groups {

using Row = std::span<double>;
using ConstRow = std::span<const double>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Matrix>
auto row_of(Matrix& matrix, Index r) {
  return std::span(matrix.row(r), matrix.cols());
}

inline double sum(ConstRow row) { return std::accumulate(row.begin(), row.end(), 0.0); }

inline Index argmax(ConstRow row) { return std::ranges::max_element(row) - row.begin(); }

inline void add(ConstRow row, Row total) {
  for (Index i = 0; i < std::ssize(row); ++i) total[i] += row[i];
}

/// Divides by the sum, and returns it.
inline double normalize(Row row) {
  const double total = sum(row);
  for (double& value : row) value /= total;
  return total;
}

/// Bayes' rule. Returns the probability of the data.
inline double weigh(ConstRow likelihood, ConstRow prior, Row posterior) {
  for (Index i = 0; i < std::ssize(prior); ++i) posterior[i] = prior[i] * likelihood[i];
  return normalize(posterior);
}

/// Likelihoods over the largest that the prior allows, whose logarithm is returned. If that is -infinity,
/// `likelihood` is left as it was.
inline double exponentiate(ConstRow log_likelihood, ConstRow prior, Row likelihood) {
  double largest = -kInfinity;
  for (Index i = 0; i < std::ssize(prior); ++i)
    largest = std::max(largest, prior[i] > 0 ? log_likelihood[i] : -kInfinity);
  if (largest == -kInfinity) return largest;
  for (Index i = 0; i < std::ssize(prior); ++i)
    likelihood[i] = prior[i] > 0 ? std::exp(log_likelihood[i] - largest) : 0;
  return largest;
}

/// Bayes' rule from logarithms. If the prior rules the object out, returns false and changes nothing.
inline bool weigh_logs(ConstRow log_likelihood, ConstRow prior, Row posterior) {
  if (exponentiate(log_likelihood, prior, posterior) == -kInfinity) return false;
  weigh(posterior, prior, posterior);
  return true;
}

}  // namespace dimtarget::groups
