#pragma once

#include <functional>

#include "detect/bands.hpp"
#include "detect/still_search.hpp"

namespace dimtarget {

/// Throws unless the frame is whole in itself and suits the options.
void check_frame(const Frame& frame, const Options& options);

/// Reduces a frame of any kind to two-dimensional searches, and their rows to one table.
class FrameSearch {
 public:
  /// Searches an image with a mask down to a least score.
  using ImageSearch = std::function<Result(const ImageView&, const std::optional<ImageView>&, double)>;

  explicit FrameSearch(Options options);

  /// `main` takes the image, or its bands blended. Anomalies and the slices of a volume go to `stills`.
  Result run(const Frame& frame, const ImageSearch& main, StillSearch& stills);

  const Options& options() const { return options_; }
  const SearchPlan& plan() const { return plan_; }

  /// Of the last frame, if it had bands that differ; else empty.
  const Image& anomaly_distances() const { return distances_; }

 private:
  Result search_bands(const Frame& frame, double least_score, const ImageSearch& main, StillSearch& stills);
  Result search_volume(const Frame& frame, double least_score, StillSearch& stills) const;

  Options options_;
  SearchPlan plan_;
  BandReducer reducer_;
  Image distances_;
};

}  // namespace dimtarget
