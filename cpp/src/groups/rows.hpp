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

template <class T>
Array<T> array_of(const std::vector<T>& values, Shape shape = {}) {
  Array<T> array(shape.empty() ? Shape{std::ssize(values)} : std::move(shape));
  std::ranges::copy(values, array.begin());
  return array;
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
  const double total = std::inner_product(prior.begin(), prior.end(), likelihood.begin(), 0.0);
  for (Index i = 0; i < std::ssize(prior); ++i) posterior[i] = prior[i] * likelihood[i] / total;
  return total;
}

/// Log-likelihoods less the largest that the prior allows, which is returned; the classes that it rules out
/// get -infinity. If that is all of them, `scaled` is left as it was.
inline double scale_logs(ConstRow log_likelihood, ConstRow prior, Row scaled) {
  double largest = -kInfinity;
  for (Index i = 0; i < std::ssize(prior); ++i)
    if (prior[i] > 0) largest = std::max(largest, log_likelihood[i]);
  if (largest == -kInfinity) return largest;
  for (Index i = 0; i < std::ssize(prior); ++i)
    scaled[i] = prior[i] > 0 ? log_likelihood[i] - largest : -kInfinity;
  return largest;
}

/// Bayes' rule from logarithms. If the prior rules the object out, returns false and changes nothing.
inline bool weigh_logs(ConstRow log_likelihood, ConstRow prior, Row posterior) {
  if (scale_logs(log_likelihood, prior, posterior) == -kInfinity) return false;
  for (double& value : posterior) value = std::exp(value);
  weigh(posterior, prior, posterior);
  return true;
}

}  // namespace dimtarget::groups
