#pragma once

#include <array>

#include "match/target_shape.hpp"
#include "noise/noise_map.hpp"
#include "predict/residual.hpp"

namespace dimtarget {

/// A target's shape as it appears in a predictor's errors.
class MatchedFilter {
 public:
  /// How well the target explains the errors around a pixel.
  struct Match {
    double down, across;  ///< the best sub-pixel position
    float amplitude;
    float response;                      ///< there, for weights of unit length
    float near_variance, wide_variance;  ///< of what is left, on the target and 2 pixels further out
  };

  /// `shape` must outlive the filter. The weights are those of `weights`, which is mostly the same.
  MatchedFilter(const Residual& residual, const TargetShape& shape, const TargetShape& weights);

  const TargetShape& shape() const { return shape_; }

  /// How far the filter looks from a pixel.
  Index radius() const { return radius_; }

  /// Sets `window` of `response` to that to a centred target, for weights of unit length.
  void respond(const Level& level, const Patch& errors, const Rect& window, Patch& response) const;

  Match match(const Level& level, const Patch& errors, Index row, Index col, float sign) const;

  /// Of the centred weights, before they were scaled.
  float length() const { return lengths_[TargetShape::kCentred]; }

  /// In Gaussian noise, density * u * exp(-u^2 / 2) peaks per pixel exceed u deviations.
  double peak_density(const Level& level) const;

  /// The standard error of a match's position, in pixels.
  double position_error(const Match& match) const;

  /// Of the predictor and the centred weights together.
  FilterGains gains() const { return gains_; }

 private:
  double roughness(int step) const;
  Source weights_at(int shift) const { return {bank_.row(shift), 2 * radius_ + 1}; }

  const TargetShape& shape_;
  Index radius_;
  std::array<float, TargetShape::kShifts> lengths_;  // of each shift's weights before they were scaled
  Image bank_;                                       // a row of unit length for each shift, and one to spare
  Image by_pixel_, squares_by_pixel_;                // as MatchKernels::apply_bank takes them
  Rect core_;                                        // of the centred weights, without the faintest
  Image quick_;                                      // those, at unit length
  FilterGains gains_;
};

}  // namespace dimtarget
