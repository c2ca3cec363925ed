#pragma once

#include "fields/checks.hpp"
#include "fields/moments.hpp"

namespace dimtarget {

inline void require_memory(double memory) {
  require(memory >= 0 && memory < 1, "memory must be from 0 to below 1, not ", memory);
}

/// For what squares a frame's values in single precision.
inline void require_squarable(const Image& frame) {
  fields::require_image(frame, "the frame");
  const double size = std::sqrt(fields::mean_square(frame));
  require(size == 0 || (size > 1e-15 && size < 1e17),
          "the frame's values must be from about 1e-15 to 1e17 in size, not ", size, "; scale it");
}

inline void require_odd_sides(const Image& image, const char* name) {
  fields::require_image(image, name);
  require(image.rows() % 2 == 1 && image.cols() % 2 == 1, name,
          " must have odd sides, so as to have a centre");
}

}  // namespace dimtarget
