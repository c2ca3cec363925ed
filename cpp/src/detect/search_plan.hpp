#pragma once

#include "detect/target_shape.hpp"
#include "dimtarget/options.hpp"
#include "verify/review.hpp"

namespace dimtarget {

/// Which statistics the options call for, and on which levels.
struct SearchPlan {
  /// Checks the options.
  explicit SearchPlan(const Options& options);

  struct Match {
    int depth;
    TargetShape shape;
  };
  struct Contrast {
    int depth;
    double share;   ///< of the contrast's false alarms, in Gaussian noise
    double weight;  ///< on its statistic, in clutter
  };

  std::vector<Match> matches;
  std::vector<Contrast> contrasts;
  std::vector<float> signs;
  int depths = 4;  ///< of the pyramid
  bool smooth;
  Background background;
  Threads threads;
  Review review;  ///< empty without a verifier

  // With a threshold, these take the place of the statistics above. Without a predictor, the whitening does.
  std::shared_ptr<const Predictor> predictor;
  std::shared_ptr<const Threshold> threshold;
  bool adapt_weights;
};

}  // namespace dimtarget
