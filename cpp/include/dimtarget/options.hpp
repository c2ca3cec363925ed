#pragma once

#include <string>
#include <variant>
#include <vector>

#include "dimtarget/detection.hpp"

namespace dimtarget {

enum class Polarity { bright, dark, both };

enum class Prediction {
  fitted,  ///< fitted to each frame
  smooth,  ///< a local mean, for frames whose texture is the targets themselves
};

/// A false-alarm curve fitted to target-free frames by `calibrate`: straight lines from the logarithm of
/// the detector's own score to the score that those frames bear out.
struct Calibration {
  std::vector<double> log_own_scores;
  std::vector<double> true_scores;
  std::string settings;  ///< the options that it holds for
};

struct Options {
  static constexpr double kLargestSize = 256;
  static constexpr Index kLargestPattern = 63;

  /// The expected number of false detections per pixel and frame.
  double pfa = 1e-6;

  /// The targets' full widths at half maximum, in pixels. If empty: points, and blobs up to about 20 across.
  std::vector<double> sizes{};

  /// A known shape to look for instead: a target's values above its background, with its position in the
  /// middle.
  Image pattern{};

  /// `both` shares one false-alarm budget.
  Polarity polarity = Polarity::bright;

  Prediction predictor = Prediction::fitted;
  std::variant<Background, Calibration> threshold = Background::automatic;
  Threads threads{};

  /// Throws std::invalid_argument, naming the field and the rule that it breaks.
  void check() const;
};

}  // namespace dimtarget
