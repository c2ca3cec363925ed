#include "groups/em.hpp"

#include <Eigen/Core>

namespace dimtarget::groups {
namespace {

constexpr int kMaxSteps = 10'000;
constexpr double kTolerance = 1e-10;

// Keeps a vanishing share clear of the slow subnormal numbers, and each object's likelihood above 0.
constexpr double kSmallestShare = 1e-100;

}  // namespace

void expectation_maximization(const Group& group, double added, Row shares) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  // Stored by class, so that both products run along the objects.
  const Eigen::MatrixXd likelihood =
      Eigen::Map<const RowMajor>(group.likelihood.data(), group.size, group.classes());
  const Eigen::Map<const Eigen::VectorXd> prior(group.prior.data(), group.classes());
  const double scale = 1 / (group.size + added);
  Eigen::VectorXd q = prior.cwiseMax(kSmallestShare);
  Eigen::VectorXd inverse(group.size);
  double change = kInfinity;
  for (int step = 0; step < kMaxSteps && change >= kTolerance; ++step) {
    inverse = q[0] * likelihood.col(0);
    for (Index i = 1; i < q.size(); ++i) inverse += q[i] * likelihood.col(i);
    inverse = inverse.cwiseInverse();
    change = 0;
    for (Index i = 0; i < q.size(); ++i) {
      const double share = (q[i] * likelihood.col(i).dot(inverse) + added * prior[i]) * scale;
      change = std::max(change, std::abs(share - q[i]));
      shares[i] = share;
      q[i] = std::max(share, kSmallestShare);
    }
  }
}

}  // namespace dimtarget::groups
