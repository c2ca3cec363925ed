#pragma once

#include <optional>
#include <vector>

#include "dimtarget/detection.hpp"
#include "dimtarget/image.hpp"
#include "dimtarget/options.hpp"

namespace dimtarget {

/// What the detector looks at. Values that are not finite are ignored.
struct Frame {
  Frame(const ImageView& pixels, const std::optional<ImageView>& mask = {}) : pixels(pixels), mask(mask) {}

  ImageView pixels;
  std::optional<ImageView> mask;  ///< nonzero where pixels are to be ignored
};

/// Finds the targets in one frame. Bad input throws std::invalid_argument.
Result detect(const Frame& frame, const Options& options = {});

/// The scores of `detect` as an image: each peak that scores 2 or more is drawn with the width of its
/// response, and its nearest pixel holds its score. Other pixels are 0.
Image score_map(const Frame& frame, const Options& options = {});

/// Fits the false-alarm curve to frames without targets. Put the result in Options::threshold.
class Calibrator {
 public:
  explicit Calibrator(Options options);

  void add(const Frame& frame);

  /// Throws if the frames so far are too few or too plain to show a curve.
  Calibration fit() const;

 private:
  Options options_;
  std::vector<float> scores_;
  double pixels_ = 0;
};

}  // namespace dimtarget
