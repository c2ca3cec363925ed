#pragma once

// The few dense operations that fields and predictors need. Only matrix.cpp pays for compiling Eigen.

#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget::fields {

using Vector = std::vector<double>;
using Matrix = Array<double>;

/// x with (matrix + ridge trace I) x = right. Throws unless that matrix is positive definite.
Vector solve(const Matrix& matrix, const Vector& right, double ridge = 0);

/// Of a symmetric matrix.
struct Spectrum {
  Vector values;   ///< ascending
  Matrix vectors;  ///< one in each row

  explicit Spectrum(const Matrix& matrix);

  /// The matrix with the same eigenvectors and the eigenvalues f(value).
  template <class Function>
  Matrix mapped(const Function& f) const {
    const auto n = std::ssize(values);
    Matrix result({n, n}, 0);
    for (Index k = 0; k < n; ++k) {
      const double value = f(values[k]);
      for (Index i = 0; i < n * n; ++i) result[i] += value * vectors(k, i / n) * vectors(k, i % n);
    }
    return result;
  }
};

Vector product(const Matrix& matrix, const Vector& vector);
double dot(const Vector& a, const Vector& b);

}  // namespace dimtarget::fields
