#pragma once

#include <string>
#include <variant>
#include <vector>

#include "dimtarget/detection.hpp"
#include "dimtarget/predictor.hpp"
#include "dimtarget/threshold.hpp"

namespace dimtarget {

class Verifier;

namespace groups {
class TrackClassifier;
}

enum class Polarity { bright, dark, both };

enum class Camera {
  automatic,  ///< frames are registered to each other
  fixed,      ///< it does not move, even if all that is in view drifts together
};

enum class Prediction {
  fitted,  ///< fitted to each frame
  smooth,  ///< a local mean: all but the finest noise is taken for targets
};

/// A false-alarm curve fitted to target-free frames by `calibrate`: straight lines from the logarithm of
/// the detector's own score to the score that those frames bear out.
struct Calibration {
  std::vector<double> log_own_scores;
  std::vector<double> true_scores;
  std::string settings;  ///< the scores and options that it holds for

  /// The content of a model file; see model::load.
  static Calibration from_bytes(std::string_view bytes);
  std::string to_bytes() const;
};

struct Options {
  static constexpr double kLargestSize = 256;
  static constexpr Index kLargestPattern = 63;

  /// The expected number of false detections per pixel and frame.
  double pfa = 1e-6;

  /// In place of `pfa`: the expected number in a frame, which is spread over its valid pixels.
  std::optional<double> false_per_frame{};

  /// The targets' full widths at half maximum, in pixels. If empty: points, and blobs up to about 20 across.
  std::vector<double> sizes{};

  /// A known shape to look for instead: a target's values above its background, with its position in the
  /// middle.
  Image pattern{};

  /// `both` shares one false-alarm budget.
  Polarity polarity = Polarity::bright;

  /// The target's excess over the background in each band. If empty, any anomaly counts.
  std::vector<double> spectrum{};

  /// A Predictor object replaces the whitening before the matched filters, and a Threshold object the law of
  /// the noise after them. All other steps stay. The detector works on copies.
  std::variant<Prediction, std::shared_ptr<Predictor>> predictor = Prediction::fitted;
  std::variant<Background, Calibration, std::shared_ptr<Threshold>> threshold = Background::automatic;

  /// With a Predictor object: correlate with weights from a predictors::TrainingChannel, not with the shape.
  bool adapt_weights = false;

  /// Trees in place of the shipped ones. It goes with the default sizes.
  std::shared_ptr<Verifier> verifier{};

  /// In a stream, leave out whatever is fixed in the scene, such as the stars behind a satellite.
  bool moving_only = false;

  Camera camera = Camera::automatic;

  /// The false alarms that a Detector may raise in an hour. It needs each frame's time, in seconds.
  std::optional<double> alarms_per_hour{};

  /// Gives a Detector's tracks their classes while it runs.
  std::shared_ptr<groups::TrackClassifier> classifier{};

  Threads threads{};

  /// Throws std::invalid_argument, naming the field and the rule that it breaks.
  void check() const;

  bool is_smooth() const;
};

}  // namespace dimtarget
