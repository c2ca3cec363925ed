#pragma once

#include "image/pyramid.hpp"

namespace dimtarget {

/// What a predictor leaves of one level, as the matched filters read it.
class Residual {
 public:
  static constexpr Index kReach = 2;

  virtual ~Residual() = default;

  /// Covers `window` with the prediction errors, which are 0 at missing pixels.
  virtual void apply(const Level& level, const Rect& window, Patch& errors) const = 0;

  /// The errors that `shape` is taken to cause, in a window that is `kReach` larger on every side.
  virtual Image response(const Image& shape) const = 0;

  /// The variance of the errors when the pixels are white noise of variance 1.
  virtual float noise_gain() const = 0;
};

}  // namespace dimtarget
