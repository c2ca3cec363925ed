#pragma once

#include <array>

#include "dimtarget/detection.hpp"
#include "match/candidate.hpp"

namespace dimtarget {

/// Where noise rules, structure that could pass for a target is this many powers of ten rarer than in
/// clutter.
inline constexpr float kNoiseCredit = 4;

/// Spots beside a peak raise the clutter that it is measured by. This takes it to the trees all the same.
inline constexpr float kCompanyCredit = 2.5;

/// False peaks come at a rate of 10^-rarity per pixel of their level, above the heights in a ClutterTables.
inline constexpr std::array<double, 5> kRarities{3.3, 4, 4.5, 5, 5.7};
using Heights = std::array<double, kRarities.size()>;

/// What is known of the peaks in one kind of clutter.
struct ClutterTables {
  ClutterWeights point_weights, blob_weights;
  Heights points;
  std::array<Heights, 4> blobs;  ///< on each level; deeper ones are like the last
};

/// Scores the peaks of one filter by their height alone. A score is -log10 of the rate, per pixel of the
/// frame, at which false peaks stand as high.
class FirstScore {
 public:
  /// The filter has `peak_density` * u * exp(-u^2 / 2) peaks per pixel of its level above the normal value u.
  /// `allowance` is its share of the false alarms, times the frame's pixels in one of the level's.
  FirstScore(const Heights& heights, double peak_density, double allowance, Background background);

  /// What a peak needs for a first score.
  Gate gate(double score) const;

  /// Sets all three scores.
  void apply(Candidate& peak) const;

  /// The rate per pixel of the level that a score stands for.
  double rate_for(double score) const;

 private:
  double in_noise(double normal_value) const;

  Heights log_heights_;
  double peak_density_, log_allowance_;
  Background background_;
};

}  // namespace dimtarget
