#pragma once

#include <array>

#include "dimtarget/detection.hpp"
#include "match/candidate.hpp"

namespace dimtarget {

/// Where noise rules, structure that could pass for a target is this many powers of ten rarer than in clutter.
inline constexpr float kNoiseCredit = 4;

/// Scores the peaks of one filter by their height alone. A score is -log10 of the rate, per pixel of the frame,
/// at which false peaks stand as high.
class FirstScore {
 public:
  /// The filter has `peak_density` * u * exp(-u^2 / 2) peaks per pixel of its level above the normal value u.
  /// `allowance` is its share of the false alarms, times the frame's pixels in one of the level's.
  FirstScore(Kind kind, int depth, double peak_density, double allowance, Background background);

  /// What a peak needs for a first score.
  Gate gate(double score) const;

  /// Sets all three scores.
  void apply(Candidate& peak) const;

  /// The rate per pixel of the level that a score stands for.
  double rate_for(double score) const;

 private:
  double in_noise(double normal_value) const;

  std::array<double, 5> log_heights_;
  double peak_density_, log_allowance_;
  Background background_;
};

}  // namespace dimtarget
