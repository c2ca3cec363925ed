#pragma once

#include <optional>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget {

/// A target's shape at sub-pixel positions on a square grid, each in a square window of odd side.
struct TargetShape {
  static constexpr int kSteps = 5;
  static constexpr int kShifts = kSteps * kSteps;
  static constexpr int kCentred = kShifts / 2;
  static constexpr double kStep = 0.3;

  static double down(int shift) { return (shift / kSteps - kSteps / 2) * kStep; }    // NOLINT(*-division)
  static double across(int shift) { return (shift % kSteps - kSteps / 2) * kStep; }  // NOLINT(*-division)

  static TargetShape gaussian(double sigma);

  /// The pattern's middle is the target's position.
  static TargetShape from_pattern(const Image& pattern);

  Index radius() const { return shifted.front().rows() / 2; }

  std::vector<Image> shifted;
  float sigma = 0;            ///< of a Gaussian of like extent
  std::optional<float> flux;  ///< at a peak of 1, if the shape is not a Gaussian's
};

}  // namespace dimtarget
