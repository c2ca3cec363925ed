#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "dimtarget/array.hpp"

namespace dimtarget::fields {

/// The mean of term(0) ... term(count - 1), summed in several chains at once.
template <class Term>
double average(Index count, const Term& term) {
  std::array<double, 8> sums{};
  Index i = 0;
  for (; i + 8 <= count; i += 8) {
    for (int k = 0; k < 8; ++k) sums[k] += term(i + k);
  }
  for (; i < count; ++i) sums[0] += term(i);
  for (int k = 1; k < 8; ++k) sums[0] += sums[k];
  return count > 0 ? sums[0] / count : 0;
}

/// Stands for a sample that is masked or not finite.
inline constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

/// The mean of the terms that are finite, or kGap if none is.
template <class Term>
double average_present(Index count, const Term& term) {
  if (const double all = average(count, term); std::isfinite(all)) return all;
  double sum = 0;
  Index present = 0;
  for (Index i = 0; i < count; ++i) {
    if (const double value = term(i); std::isfinite(value)) {
      sum += value;
      ++present;
    }
  }
  return present > 0 ? sum / present : kGap;
}

template <class Values>
double mean_of(const Values& values) {
  return average(std::ssize(values), [&](Index i) { return values[i]; });
}

template <class Values>
double mean_square(const Values& values, double about = 0) {
  return average(std::ssize(values), [&](Index i) { return (values[i] - about) * (values[i] - about); });
}

/// The mean product of pixels that lie `down` and `across` apart, neither negative, and are no gaps.
inline double lagged_product(const Image& image, Index down, Index across) {
  const Index rows = image.rows() - down, cols = image.cols() - across;
  const double all = average(rows, [&](Index r) {
    const float *a = image.row(r), *b = image.row(r + down) + across;
    return average(cols, [&](Index c) { return double{a[c]} * b[c]; });
  });
  if (std::isfinite(all)) return all;
  const double present = average_present(rows * cols, [&](Index i) {
    return double{image(i / cols, i % cols)} * image(i / cols + down, i % cols + across);
  });
  return std::isnan(present) ? 0 : present;
}

}  // namespace dimtarget::fields
