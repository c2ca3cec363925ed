#pragma once

#include <array>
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

template <class Values>
double mean_of(const Values& values) {
  return average(std::ssize(values), [&](Index i) { return values[i]; });
}

template <class Values>
double mean_square(const Values& values, double about = 0) {
  return average(std::ssize(values), [&](Index i) { return (values[i] - about) * (values[i] - about); });
}

/// The mean product of pixels that lie `down` and `across` apart, neither negative.
inline double lagged_product(const Image& image, Index down, Index across) {
  return average(image.rows() - down, [&](Index r) {
    const float *a = image.row(r), *b = image.row(r + down) + across;
    return average(image.cols() - across, [&](Index c) { return double{a[c]} * b[c]; });
  });
}

}  // namespace dimtarget::fields
