#pragma once

#include <array>

#include "match/candidate.hpp"
#include "noise/noise_map.hpp"

namespace dimtarget {

/// The kinds of evidence in a stream, in the order in which their measurements are preferred.
enum Evidence { kPeakInFrame, kPeakInChange, kPathInChange, kPathInFrame, kEvidenceKinds };

using AllEvidence = std::array<Candidates, kEvidenceKinds>;

/// Brings the kinds of evidence under one false-alarm budget.
class Fusion {
 public:
  Fusion(double least_score, bool with_frame, bool with_change);

  /// The least score of its own at which a candidate of this kind matters.
  double least(Evidence kind) const;

  /// Gives the candidates their final scores. Where structure rules the change, a target is often just below
  /// the threshold of several kinds, whose false peaks seldom coincide, so they support each other. Where
  /// noise rules, they all see the same noise.
  void apply(AllEvidence& evidence, const NoiseMap& change) const;

 private:
  double log_share(int kind, bool in_noise) const;

  double least_score_;
  bool with_frame_, with_change_;
};

}  // namespace dimtarget
