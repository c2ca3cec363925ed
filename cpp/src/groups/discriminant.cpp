#include "groups/discriminant.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

namespace dimtarget::groups {
namespace {

using Eigen::MatrixXd;

constexpr Index kQuantiles = 64;

// A class's covariance is this share its own, and the rest the mean of all classes'. The result is then drawn
// towards a sphere. Both steady a class of few clips.
constexpr double kOwnShare = 0.25;
constexpr double kSphereShare = 0.3;
constexpr double kLeastVariance = 1e-3;  // of a rank from 0 to 1, which has 1/12 over all the samples

Array<float> quantiles_of(const Array<float>& features) {
  Array<float> quantiles({features.cols(), kQuantiles});
  std::vector<float> values(features.rows());
  for (Index f = 0; f < features.cols(); ++f) {
    for (Index i = 0; i < features.rows(); ++i) values[i] = features(i, f);
    std::ranges::sort(values);
    for (Index q = 0; q < kQuantiles; ++q)
      quantiles(f, q) = values[q * (features.rows() - 1) / (kQuantiles - 1)];
  }
  return quantiles;
}

std::vector<float> read_floats(model::Reader& reader, Index count) {
  std::vector<float> values = reader.get_list<float>();
  model::expect(std::ssize(values) == count, "its Gaussians do not fit its features");
  return values;
}

}  // namespace

Discriminant Discriminant::train(const Array<float>& features, std::span<const int> labels,
                                 std::span<const float> weights, Index classes) {
  Discriminant result;
  result.quantiles_ = quantiles_of(features);
  const Index count = features.cols();
  std::vector<MatrixXd> covariances;
  MatrixXd pooled = MatrixXd::Zero(count, count);
  for (int label = 0; label < classes; ++label) {
    MatrixXd ranks(count, std::ranges::count(labels, label));
    Eigen::VectorXd shares(ranks.cols());
    for (Index i = 0, next = 0; i < features.rows(); ++i) {
      if (labels[i] != label) continue;
      std::ranges::copy(result.ranks_of(features.row(i)), ranks.col(next).begin());
      shares[next++] = weights[i];
    }
    shares /= shares.sum();
    const Eigen::VectorXd mean = ranks * shares;
    ranks.colwise() -= mean;
    pooled += covariances.emplace_back(ranks * shares.asDiagonal() * ranks.transpose()) / classes;
    result.classes_.push_back({{mean.begin(), mean.end()}, {}});
  }

  const Index varying = std::max<Index>((pooled.diagonal().array() > 1e-12).count(), 1);
  const double sphere = std::max(pooled.trace() / varying, kLeastVariance);
  for (Index label = 0; label < classes; ++label) {
    MatrixXd covariance = (1 - kSphereShare) * (kOwnShare * covariances[label] + (1 - kOwnShare) * pooled);
    covariance.diagonal().array() += kSphereShare * sphere;
    const MatrixXd whitener = covariance.llt().matrixL().solve(MatrixXd::Identity(count, count));
    Gaussian& gaussian = result.classes_[label];
    for (Index f = 0; f < count; ++f)
      std::ranges::copy(whitener.row(f).head(f + 1), std::back_inserter(gaussian.whitener));
    gaussian.log_scale = whitener.diagonal().array().log().sum();
  }
  return result;
}

/// Equal values share the middle of their ranks.
std::vector<float> Discriminant::ranks_of(const float* features) const {
  std::vector<float> ranks(quantiles_.rows());
  for (Index f = 0; f < std::ssize(ranks); ++f) {
    int halves = 0;
    for (const float quantile : std::span<const float, kQuantiles>(quantiles_.row(f), kQuantiles))
      halves += (quantile < features[f]) + (quantile <= features[f]);
    ranks[f] = halves / (2.0f * kQuantiles);
  }
  return ranks;
}

/// How far the features lie outside their ranges, in their deviations. One that never varied has no scale.
double Discriminant::squared_overshoot(const float* features) const {
  double total = 0;
  for (Index f = 0; f < quantiles_.rows(); ++f) {
    const double value = features[f],
                 beyond = std::max(quantiles_(f, 0) - value, value - quantiles_(f, kQuantiles - 1));
    if (beyond <= 0 || quantiles_(f, 0) == quantiles_(f, kQuantiles - 1)) continue;
    const Eigen::Array<double, kQuantiles, 1> values =
        Eigen::Map<const Eigen::Array<float, kQuantiles, 1>>(quantiles_.row(f)).cast<double>();
    total += beyond * beyond / (values - values.mean()).square().mean();
  }
  return total;
}

double Discriminant::judge(const float* features, Row log_likelihood) const {
  using Vector = Eigen::Map<const Eigen::VectorXf>;
  constexpr double kFarthest = 1e30;  // keeps the distances of a damaged file finite
  const std::vector<float> ranks = ranks_of(features);
  const Index count = std::ssize(ranks);
  double nearest = kFarthest;
  for (Index label = 0; label < std::ssize(classes_); ++label) {
    const Gaussian& gaussian = classes_[label];
    const Eigen::VectorXf offset = Vector(ranks.data(), count) - Vector(gaussian.mean.data(), count);
    double squared = 0;
    for (Index f = 0; f < count; ++f)
      squared += std::pow(Vector(&gaussian.whitener[f * (f + 1) / 2], f + 1).dot(offset.head(f + 1)), 2);
    squared = std::fmin(squared, kFarthest);
    log_likelihood[label] = gaussian.log_scale - squared / 2;
    nearest = std::min(nearest, squared);
  }
  return std::sqrt(std::min(nearest + squared_overshoot(features), kFarthest));
}

void Discriminant::write(model::Writer& writer) const {
  writer.put_list<float>(quantiles_);
  for (const Gaussian& gaussian : classes_) {
    writer.put_list<float>(gaussian.mean);
    writer.put_list<float>(gaussian.whitener);
    writer.put<float>(gaussian.log_scale);
  }
}

Discriminant Discriminant::read(model::Reader& reader, Index features, Index classes) {
  Discriminant result;
  result.quantiles_ = array_of(read_floats(reader, features * kQuantiles), {features, kQuantiles});
  for (Index label = 0; label < classes; ++label) {
    result.classes_.push_back({read_floats(reader, features),
                               read_floats(reader, features * (features + 1) / 2), reader.get<float>()});
  }
  return result;
}

}  // namespace dimtarget::groups
