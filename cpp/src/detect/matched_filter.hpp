#pragma once

#include "detect/target_shape.hpp"
#include "predict/whitening.hpp"

namespace dimtarget {

/// A target's shape as it appears in a whitened image.
class MatchedFilter {
 public:
  /// How well the target explains the errors around a pixel.
  struct Match {
    int shift;                           ///< the best sub-pixel position
    float response;                      ///< there, for weights of unit length
    float near_variance, wide_variance;  ///< of what is left, on the target and 2 pixels further out
  };

  MatchedFilter(const Whitening& whitening, const TargetShape& shape, float sign);

  /// How far the filter looks from a pixel.
  Index radius() const { return radius_; }

  /// Covers `window` with the response to a centred target. Unless `exact`, the faintest weights are left
  /// out.
  void respond(const Patch& errors, const Rect& window, Patch& response, bool exact) const;

  Match match(const Level& level, const Patch& errors, Index row, Index col) const;

  /// In Gaussian noise, density * u * exp(-u^2 / 2) peaks per pixel exceed u deviations.
  double peak_density(const Level& level) const;

  /// The response to one pixel of height 1 at the target's centre.
  float pixel_response() const { return pixel_response_; }

 private:
  Index radius_;
  Image bank_;  // a row of unit length for each shift
  Rect core_;   // the weights that `respond` uses
  float pixel_response_;
};

}  // namespace dimtarget
