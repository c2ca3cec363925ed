#pragma once

#include <array>

#include "image/pyramid.hpp"
#include "match/candidate.hpp"
#include "score/kernels.hpp"

namespace dimtarget {

/// Values on a circle, clockwise from the right.
using Ring = std::array<float, kRays>;

/// A peak's rough place, height and extent, which cost far less than a fit. Dark peaks are turned over.
class Outline {
 public:
  Outline() = default;

  /// It reads no level finer than `finest`.
  Outline(const Pyramid& pyramid, const Candidate& peak, int finest);

  /// The frame at `distance` pixels from the centre, with 0 for the background and 1 for the top.
  Ring ring(float distance) const;

  float row, col;
  float top, background, height;
  Ring reach;    ///< how far each ray goes before it falls to half the height
  float radius;  ///< their mean

 private:
  void find_centre(const Level& level, Index window_radius);
  Ring sample(float distance, float gain, float offset) const;
  void measure_reach(float sigma);

  const Pyramid* pyramid_;
  float sign_;
  int finest_;
};

}  // namespace dimtarget
