#include "fields/matrix.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <numeric>

#include "image/require.hpp"

namespace dimtarget::fields {
namespace {

Eigen::MatrixXd from_symmetric(const Matrix& matrix) {
  return Eigen::MatrixXd::Map(matrix.data(), matrix.rows(), matrix.cols());
}

}  // namespace

Vector solve(const Matrix& matrix, const Vector& right, double ridge) {
  Eigen::MatrixXd ridged = from_symmetric(matrix);
  ridged.diagonal().array() += ridge * ridged.trace();
  const Eigen::LLT<Eigen::MatrixXd> factors(ridged);
  require(factors.info() == Eigen::Success, "the covariance must be positive definite");
  const Eigen::VectorXd x = factors.solve(Eigen::VectorXd::Map(right.data(), std::ssize(right)));
  return {x.begin(), x.end()};
}

Spectrum::Spectrum(const Matrix& matrix) : vectors(matrix.shape()) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(from_symmetric(matrix));
  values.assign(solver.eigenvalues().begin(), solver.eigenvalues().end());
  std::copy_n(solver.eigenvectors().data(), vectors.size(), vectors.data());
}

Vector product(const Matrix& matrix, const Vector& vector) {
  Vector result(matrix.rows());
  for (Index r = 0; r < matrix.rows(); ++r) {
    result[r] = std::inner_product(vector.begin(), vector.end(), matrix.row(r), 0.0);
  }
  return result;
}

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace dimtarget::fields
