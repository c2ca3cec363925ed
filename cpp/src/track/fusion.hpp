#pragma once

#include <array>

#include "detect/candidate.hpp"

namespace dimtarget {

/// The kinds of evidence in a stream, in the order in which their measurements are preferred.
enum Evidence { kPeakInFrame, kPeakInChange, kPathInChange, kPathInFrame, kEvidenceKinds };

using AllEvidence = std::array<Candidates, kEvidenceKinds>;

/// Brings the kinds of evidence under one false-alarm budget.
class Fusion {
 public:
  /// In `clutter`, a target is often just below the threshold of several kinds, whose false peaks seldom
  /// coincide, so they support each other. In Gaussian noise they all see the same noise.
  Fusion(double least_score, bool with_frame, bool with_change, bool clutter);

  /// The least score of its own at which a candidate of this kind matters.
  double least(Evidence kind) const;

  /// Gives the candidates their final scores, and drops those below the least.
  void apply(AllEvidence& evidence) const;

 private:
  double least_score_;
  bool clutter_;
  std::array<double, kEvidenceKinds> tolls_{};  // -log10 of each kind's share
};

}  // namespace dimtarget
