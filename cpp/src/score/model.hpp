#pragma once

#include "dimtarget/verifier.hpp"
#include "score/features.hpp"
#include "score/rate_curve.hpp"
#include "trees/classifier.hpp"

namespace dimtarget {

/// Where noise rules, its law should decide unless the trees are sure that a peak is structure. So peaks
/// there start ahead, by log-odds that the trees are not grown to take back.
inline float lead_of(const Candidate& peak) { return 2.5f * peak.standing.noise.share; }

/// The log-odds that a peak is a target start from its first score, and each stage of trees adds to them.
struct Verifier::Model {
  static constexpr int kMostStages = 48;

  struct Stage {
    float weight = 1;
    trees::Classifier trees;

    bool is_v1() const;
  };
  std::vector<Stage> stages;
  RateCurve curve;  ///< from the log-odds

  /// Whether it is, or was refined from, a verifier of version 1.
  bool has_v1() const { return !stages.empty() && stages.front().is_v1(); }

  /// `peaks` are of one sign, and `features` describes them.
  std::vector<float> log_odds_of(const NoiseMap& noise, std::span<const Candidate> peaks,
                                 const Array<float>& features) const;
};

}  // namespace dimtarget
