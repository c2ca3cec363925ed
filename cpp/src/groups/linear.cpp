#include "groups/linear.hpp"

#include <Eigen/QR>

#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Solver = Eigen::ColPivHouseholderQR<Matrix>;

// Classes whose means are closer than this, relative to the largest mean, cannot be told apart.
constexpr double kSingular = 1e-9;

Matrix matrix_of(const Array<double>& array) {
  return Eigen::Map<const RowMajor>(array.data(), array.rows(), array.cols());
}

Vector vector_of(ConstRow row) { return Eigen::Map<const Vector>(row.data(), std::ssize(row)); }

Array<double> array_of(const Matrix& matrix) {
  Array<double> array({matrix.rows(), matrix.cols()});
  Eigen::Map<RowMajor>(array.data(), matrix.rows(), matrix.cols()) = matrix;
  return array;
}

/// Putting 1 - sum(the others) for the last share leaves plain least squares on these columns.
Matrix differences(const Matrix& means) {
  return means.leftCols(means.cols() - 1).colwise() - means.col(means.cols() - 1);
}

/// The q with sum 1 and zeros outside `used` that brings A q closest to `target`.
Vector fit_on(const Matrix& means, const Vector& target, const std::vector<Index>& used) {
  Vector q = Vector::Unit(means.cols(), used.back());
  if (used.size() == 1) return q;
  const Vector others = Solver(differences(means(Eigen::all, used))).solve(target - means.col(used.back()));
  for (Index k = 0; k < others.size(); ++k) q[used[k]] = others[k];
  q[used.back()] -= others.sum();
  return q;
}

/// Moves q toward `goal` until a share reaches 0, and drops that class. Returns false if q got there.
bool step_blocked(Vector& q, const Vector& goal, std::vector<Index>& used) {
  double step = 1;
  Index blocking = -1;
  for (const Index i : used) {
    if (goal[i] >= 0 || q[i] > step * (q[i] - goal[i])) continue;
    step = q[i] / (q[i] - goal[i]);
    blocking = i;
  }
  q = (q + step * (goal - q)).cwiseMax(0);
  if (blocking < 0) return false;
  q[blocking] = 0;
  std::erase(used, blocking);
  return true;
}

/// Minimises |A (q - raw)| over the simplex by the primal active-set method.
Vector nearest_shares(const Matrix& means, const Vector& raw) {
  const Vector target = means * raw;
  Vector q = raw.cwiseMax(0);
  q /= q.sum();
  std::vector<Index> used;
  for (Index i = 0; i < q.size(); ++i)
    if (q[i] > 0) used.push_back(i);
  // Each round lowers the residual until it is optimal, or until only rounding is left.
  for (double last = kInfinity;;) {
    while (step_blocked(q, fit_on(means, target, used), used)) continue;
    const Vector residual = means * q - target;
    const Vector slope = means.transpose() * residual;
    Index steepest = 0;
    slope.minCoeff(&steepest);
    if (std::ranges::count(used, steepest) > 0 || !(residual.squaredNorm() < last)) return q;
    last = residual.squaredNorm();
    used.push_back(steepest);
  }
}

}  // namespace

Adjustment::Adjustment(const Array<double>& values, const Array<double>& weights, std::string_view name)
    : weights_(weights) {
  const Index last = weights.rows() - 1;
  require(last >= 1, "an adjusted estimate needs at least two classes");
  const Matrix points = matrix_of(values).transpose();
  const Matrix chances = matrix_of(weights).transpose();
  const Matrix means = points * chances;
  const Solver solver(differences(means));
  require(solver.matrixR().diagonal().cwiseAbs().minCoeff() > kSingular * means.cwiseAbs().maxCoeff(), name,
          " is singular: different shares of the classes would look the same");
  Matrix inverse(last + 1, means.rows());
  inverse.topRows(last) = solver.solve(Matrix::Identity(means.rows(), means.rows()));
  inverse.row(last) = -inverse.topRows(last).colwise().sum();
  Matrix singles = inverse * Matrix(points.colwise() - means.col(last));
  singles.row(last).array() += 1;

  means_ = array_of(means);
  inverse_ = array_of(inverse);
  singles_ = array_of(singles);
  // In class j a single estimate has mean e_j.
  const Matrix squares = Matrix(singles.cwiseAbs2()) * chances;
  variances_ = array_of((squares - Matrix::Identity(last + 1, last + 1)).cwiseMax(0));
}

void Adjustment::estimate(ConstRow mean, Index size, const Estimate& out) const {
  const Index last = means_.cols() - 1;
  for (Index i = 0; i <= last; ++i) {
    out.raw[i] = i == last ? 1 : 0;
    for (Index k = 0; k < std::ssize(mean); ++k) out.raw[i] += inverse_(i, k) * (mean[k] - means_(k, last));
  }
  constrain(out);
  for (Index i = 0; i <= last; ++i)
    out.variance[i] = std::inner_product(out.shares.begin(), out.shares.end(), variances_.row(i), 0.0) / size;
}

// With D the covariance of the shares between groups and V that of the raw estimate's error, the best linear
// estimate has gain D (D + V)^+ and leaves the error D - gain D.
Adjustment::Shrinkage Adjustment::shrinkage(ConstRow prior, Index size, double concentration) const {
  const Vector p = vector_of(prior);
  const Matrix diagonal = p.asDiagonal();
  const Matrix singles = matrix_of(singles_);
  const Vector chances = matrix_of(weights_).transpose() * p;
  const Matrix noise = Matrix(singles * chances.asDiagonal()) * singles.transpose() - diagonal;
  const double clustering = (1 + size / concentration) / (1 + 1 / concentration);
  const Matrix spread = clustering * (diagonal - p * p.transpose());
  // Neither varies along (1 ... 1). Filling that direction in changes nothing else.
  const Matrix total = (spread + noise).array() + 1;
  const Matrix gain = Matrix(Solver(total).solve(spread)).transpose();
  const Vector error = Matrix(spread - gain * spread).diagonal().cwiseMax(0) / size;
  return {prior, array_of(gain), {error.begin(), error.end()}};
}

void Adjustment::shrink(const Shrinkage& shrinkage, const Estimate& out) const {
  const auto& [prior, gain, error] = shrinkage;
  for (Index i = 0; i < gain.cols(); ++i) {
    out.shares[i] = prior[i];
    for (Index j = 0; j < gain.cols(); ++j) out.shares[i] += gain(i, j) * (out.raw[j] - prior[j]);
  }
  std::ranges::copy(out.shares, out.raw.begin());
  std::ranges::copy(error, out.variance.begin());
  constrain(out);
}

void Adjustment::constrain(const Estimate& out) const {
  if (out.raw.size() == 2 || std::ranges::min(out.raw) >= 0)
    std::ranges::transform(out.raw, out.shares.begin(), [](double raw) { return std::clamp(raw, 0.0, 1.0); });
  else
    std::ranges::copy(nearest_shares(matrix_of(means_), vector_of(out.raw)), out.shares.begin());
}

}  // namespace dimtarget::groups
