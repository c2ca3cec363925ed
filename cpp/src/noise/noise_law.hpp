#pragma once

#include "noise/noise_map.hpp"

namespace dimtarget {

/// How an image's noise departs from Gaussian noise of one size, as small blocks spread over it show.
struct NoiseLaw {
  /// variance = slope * max(level, knee) + intercept: photons, with an unknown gain and offset.
  struct Photons {
    float slope, intercept, knee;
  };

  static NoiseLaw learn(const Pyramid& image);

  std::optional<Photons> photons;
  bool long_tailed = false;  ///< like speckle: far from normal, and still independent from pixel to pixel
  Counts counts;
};

}  // namespace dimtarget
