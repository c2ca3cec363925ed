#pragma once

#include "trees/grower.hpp"

namespace dimtarget::trees {

struct ClassifierData {
  const Array<float>& features;      ///< (sample, feature), finite
  std::span<const int> labels;       ///< from 0; every class up to the largest occurs
  std::span<const float> weights{};  ///< of the samples; 1 if empty
  std::span<const float> start{};    ///< (sample, output): the scores that the trees add to; 0 if empty
};

struct ClassifierOptions {
  int rounds = 100;  ///< each adds one tree for each output
  GrowOptions grow{.leaves = 16, .rate = 0.1};
  int bins = 64;
  double ridge = 1;      ///< added to a leaf's weighted curvature
  double subsample = 1;  ///< the part of the samples that each round sees
  Threads threads{};
};

/// Boosted trees with constant leaves. Two classes have one output, the log-odds of class 1, and the
/// logistic loss. More classes have one output each, and the softmax loss.
class Classifier {
 public:
  static Classifier train(const ClassifierData& data, const ClassifierOptions& options = {});

  int features() const { return features_; }
  int outputs() const { return std::ssize(forests_); }

  /// What the trees add to one sample's starting score. `row` holds features() values.
  float score(const float* row, int output = 0) const {
    float sum = 0;
    for (const Tree& tree : forests_[output]) sum += tree(row);
    return sum;
  }

  /// The same for each row of a (sample, feature) matrix, in vectors: quicker from a few samples on.
  /// The result is (sample, output).
  Array<float> scores(const Array<float>& features) const;

  void write(model::Writer& writer) const;
  static Classifier read(model::Reader& reader);

 private:
  int features_ = 0;
  std::vector<Forest> forests_;
};

}  // namespace dimtarget::trees
