#include "trees/solve.hpp"

#include <Eigen/Cholesky>

namespace dimtarget::trees {

std::vector<double> solve_symmetric(const Array<double>& matrix, std::vector<double> right) {
  const Index size = std::ssize(right);
  // Read by columns, the lower triangle is the upper one.
  const Eigen::Map<const Eigen::MatrixXd> whole(matrix.data(), matrix.cols(), matrix.rows());
  const Eigen::LDLT<Eigen::MatrixXd, Eigen::Upper> factors(whole.topLeftCorner(size, size));
  Eigen::Map<Eigen::VectorXd> solution(right.data(), size);
  solution = factors.solve(solution).eval();
  return right;
}

}  // namespace dimtarget::trees
