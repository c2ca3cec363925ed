#pragma once

// Statistics of one quantity over the rows of a piece. The quantity is real or complex.

#include <complex>
#include <numeric>

#include "dimtarget/array.hpp"
#include "image/order.hpp"

namespace dimtarget::groups {

inline double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

template <class T>
T mean_of(const std::vector<T>& values) {
  return std::accumulate(values.begin(), values.end(), T{}) / static_cast<double>(values.size());
}

/// The lower median.
inline double median_of(std::vector<double> values) { return quantile(values, 0.5); }

template <class Range, class Function>
auto mapped(const Range& values, const Function& function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, decltype(values[0])>>> result(values.size());
  std::ranges::transform(values, result.begin(), function);
  return result;
}

template <class T>
double median_magnitude(const std::vector<T>& values) {
  return std::sqrt(median_of(mapped(values, [](T value) { return std::norm(value); })));
}

template <class T>
double root_mean_square(const std::vector<T>& values, T about = {}) {
  double total = 0;
  for (const T value : values) total += std::norm(value - about);
  return std::sqrt(total / std::ssize(values));
}

/// Each value less the one `lag` places before it.
template <class T>
std::vector<T> changes_of(const std::vector<T>& values, Index lag) {
  std::vector<T> changes(values.size() - lag);
  for (Index i = 0; i < std::ssize(changes); ++i) changes[i] = values[i + lag] - values[i];
  return changes;
}

}  // namespace dimtarget::groups
