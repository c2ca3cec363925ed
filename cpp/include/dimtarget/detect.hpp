#pragma once

#include <optional>
#include <vector>

#include "dimtarget/detection.hpp"
#include "dimtarget/image.hpp"
#include "dimtarget/options.hpp"

namespace dimtarget {

/// Further images like a first one, each `stride` bytes after the one before.
struct Axis {
  Index length = 1;
  Index stride = 0;
};

/// What the detector looks at: an image, several bands of one, or a volume. A signal is an image of one row.
/// Values that are not finite are ignored.
struct Frame {
  static constexpr Index kMostBands = 4096;

  Frame(const ImageView& pixels, const std::optional<ImageView>& mask = {},
        const std::optional<ImageView>& variance = {})
      : pixels(pixels), mask(mask), variance(variance) {}

  ImageView pixels;               ///< the first band, or the first plane
  std::optional<ImageView> mask;  ///< nonzero where pixels are to be ignored

  /// Each pixel's noise variance, in any unit and the same for all bands. Pixels without a positive, finite
  /// one are ignored.
  std::optional<ImageView> variance;

  Axis bands;
  Axis planes;
  Index mask_plane_stride = 0;      ///< in bytes; with 0, all planes share one mask
  Index variance_plane_stride = 0;  ///< likewise
};

/// Finds the targets in one frame. Bad input throws std::invalid_argument.
Result detect(const Frame& frame, const Options& options = {});

/// The scores as an image, or a volume. Each peak that scores 2 or more is drawn with its width, and its
/// nearest pixel holds its score. With bands and no spectrum, it shows how anomalous each pixel is instead.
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
