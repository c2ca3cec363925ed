#pragma once

#include "detect/target_shape.hpp"
#include "predict/whitening.hpp"

namespace dimtarget {

/// A target's shape as it appears in a whitened image.
class MatchedFilter {
 public:
  /// How well the target explains the errors around a pixel.
  struct Match {
    double down, across;  ///< the best sub-pixel position
    float amplitude;
    float response;                      ///< there, for weights of unit length
    float near_variance, wide_variance;  ///< of what is left, on the target and 2 pixels further out
  };

  MatchedFilter(const Whitening& whitening, const TargetShape& shape, float sign);

  /// How far the filter looks from a pixel.
  Index radius() const { return radius_; }

  /// Sets `window` of `response` to that to a centred target, less its faintest weights.
  void respond_quickly(const Patch& errors, const Rect& window, Patch& response) const;

  /// Covers `window` with the response of all weights, scaled to unit length over the valid pixels.
  void respond(const Level& level, const Patch& errors, const Rect& window, Patch& response) const;

  Match match(const Level& level, const Patch& errors, Index row, Index col) const;

  /// In Gaussian noise, density * u * exp(-u^2 / 2) peaks per pixel exceed u deviations.
  double peak_density(const Level& level) const;

  /// The standard error of a match's position, in pixels.
  double position_error(const Match& match) const;

  /// The response to one pixel of height 1 at the target's centre.
  float pixel_response() const { return pixel_response_; }

 private:
  void correlate(const Patch& errors, const Rect& weights, const Rect& window, Patch& response) const;
  double roughness(int step) const;

  Index radius_;
  std::array<float, TargetShape::kShifts> lengths_;  // of each shift's weights before they were scaled
  Image bank_;                                       // a row of unit length for each shift
  Rect core_;                                        // the weights that `respond` uses
  float pixel_response_;
};

}  // namespace dimtarget
