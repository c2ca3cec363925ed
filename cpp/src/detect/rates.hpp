#pragma once

#include <functional>
#include <span>
#include <vector>

namespace dimtarget {

/// Maps the height of a peak to its score: -log10 of the rate per pixel of higher false peaks. It rises.
using Scoring = std::function<double(double)>;

/// The least height that earns `score`.
double height_for(const Scoring& scoring, double score);

/// Straight lines through points of rising x, continued beyond both ends.
double interpolate(std::span<const double> xs, std::span<const double> ys, double x);

/// The response of a linear filter to a background that is the same everywhere.
struct Noise {
  double deviation = 0;
  double samples = 0;  ///< that the deviation was measured on
  double quantum = 0;  ///< the response to one count, if the noise is made of counts

  /// Leaves out outliers, and zeros, which come from flat or missing areas.
  static Noise measure(std::span<const float> responses, double least_variance, double quantum);

  /// The standard normal value that is as rare as a response of `height` deviations.
  double normal_value(double height) const;

  /// For a filter whose output has `density` * u * exp(-u^2 / 2) peaks per pixel above the normal value u.
  Scoring scoring(double density) const;
};

/// The scores of the two statistics on real clutter, whose tails are far heavier than a Gaussian's.
double point_score_in_clutter(double height);
double contrast_score_in_clutter(double height);

}  // namespace dimtarget
