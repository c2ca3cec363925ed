#pragma once

#include "dimtarget/options.hpp"
#include "match/target_shape.hpp"
#include "noise/noise_map.hpp"
#include "score/first_score.hpp"
#include "score/review.hpp"

namespace dimtarget {

/// What the options ask of each step of the engine.
struct SearchPlan {
  /// Checks the options.
  explicit SearchPlan(const Options& options);

  /// The same for the change of a frame from the scene.
  SearchPlan for_change() const;

  // The shares of the false alarms add up to 1.
  struct Match {
    int depth;
    TargetShape shape;
    double share;
  };
  struct Blobs {
    int depth;
    double share;
  };

  std::vector<Match> matches;
  std::vector<Blobs> blobs;
  std::vector<float> signs;
  int depths = 4;  ///< of the pyramid
  Assumptions assumed;
  Threads threads;

  std::shared_ptr<const Predictor> predictor;  ///< null for the whitening
  bool adapt_weights;
  std::shared_ptr<const Threshold> threshold;  ///< null for the noise map's law

  const ClutterTables* tables;
  std::shared_ptr<const Verifier> verifier;  ///< null for the shipped one
  Review review;
  bool seeks_spikes;  ///< the sizes say that targets may be single pixels
};

}  // namespace dimtarget
