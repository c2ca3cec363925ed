#pragma once

#include "groups/rows.hpp"
#include "model/format.hpp"

namespace dimtarget::groups {

/// Regularised discriminant analysis: a Gaussian for each class, on the ranks of the features among the
/// training samples. It needs far fewer samples than trees do, and knows how far a sample is from all
/// classes.
class Discriminant {
 public:
  /// `features` is (sample, feature). Every class has a sample, and weights are positive.
  static Discriminant train(const Array<float>& features, std::span<const int> labels,
                            std::span<const float> weights, Index classes);

  /// Gives each class's log-likelihood. Returns the Mahalanobis distance to the nearest class, which goes on
  /// growing beyond the range of the training samples, where ranks stop.
  double judge(const float* features, Row log_likelihood) const;

  void write(model::Writer& writer) const;
  static Discriminant read(model::Reader& reader, Index features, Index classes);

 private:
  struct Gaussian {
    std::vector<float> mean;
    std::vector<float>
        whitener;         // the inverse of the covariance's Cholesky factor: its lower triangle, by rows
    float log_scale = 0;  // of that inverse's determinant
  };

  std::vector<float> ranks_of(const float* features) const;
  double squared_overshoot(const float* features) const;

  Array<float> quantiles_;  // (feature, kQuantiles)
  std::vector<Gaussian> classes_;
};

}  // namespace dimtarget::groups
