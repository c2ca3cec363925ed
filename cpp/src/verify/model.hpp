#pragma once

#include "dimtarget/verifier.hpp"
#include "trees/classifier.hpp"
#include "verify/review.hpp"

namespace dimtarget {

/// The log-odds that a peak is a target start from its own score, and each stage of trees adds to them.
struct Verifier::Model {
  static constexpr int kMostStages = 48;

  struct Stage {
    float weight = 1;
    trees::Classifier trees;
  };
  std::vector<Stage> stages;

  // The false-alarm curve: straight lines through rising points.
  std::vector<double> log_odds, scores;

  std::vector<float> log_odds_of(const Array<float>& features) const;
  float score_for(double odds) const;

  /// A Review. Peaks in Gaussian noise keep their scores, which nothing can better.
  void rescore(const Searched& frame, std::span<Candidate> peaks) const;
};

}  // namespace dimtarget
