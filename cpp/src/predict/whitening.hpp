#pragma once

#include <array>

#include "predict/residual.hpp"

namespace dimtarget {

/// A causal linear predictor fitted to one level: each pixel from the 12 earlier pixels of its 5 x 5 window.
/// Its errors are uncorrelated, so correlating them with the target's errors is the optimal detector.
class Whitening final : public Residual {
 public:
  static constexpr int kTaps = 13;  // in raster order, ending with the pixel itself

  /// With `steady`, the frame may have one mean throughout, and the predictor uses that if it helps.
  /// Otherwise its weights sum to 1, which costs about 1 dB in white noise.
  Whitening(const Level& level, bool steady, Threads threads);

  /// Beside missing pixels, a predictor on the remaining neighbours takes over, scaled to the same variance.
  void apply(const Level& level, const Rect& window, Patch& errors) const override;
  Image response(const Image& shape) const override;
  float noise_gain() const override;

 private:
  using Taps = std::array<float, kTaps>;

  /// Bit i of `absent` says that neighbour i is missing. The errors have variance 1.
  Taps solve(unsigned absent) const;
  void mend(const Level& level, const Rect& part, Patch& errors) const;

  std::array<double, kTaps * kTaps> covariance_{};
  std::optional<float> mean_;
  unsigned never_present_ = 0;  // neighbours that a thin frame does not have
  float deviation_ = 1;
  Image weights_;
};

}  // namespace dimtarget
