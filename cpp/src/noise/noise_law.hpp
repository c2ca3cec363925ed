#pragma once

#include "noise/noise_map.hpp"

namespace dimtarget {

/// How an image's noise departs from Gaussian noise of one size, as small blocks spread over it show.
struct NoiseLaw {
  /// Photons, with an unknown gain and offset.
  struct Photons {
    float slope, intercept;
    float least;  ///< below the levels that the image shows, the line is not trusted

    float variance_at(float level) const { return std::max(slope * level + intercept, least); }
  };

  static NoiseLaw learn(const Pyramid& image);

  std::optional<Photons> photons;
  bool long_tailed = false;  ///< like speckle: far from normal, and still independent from pixel to pixel
  Counts counts;
};

}  // namespace dimtarget
