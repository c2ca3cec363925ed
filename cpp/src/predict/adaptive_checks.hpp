#pragma once

#include "fields/checks.hpp"

namespace dimtarget {

inline void require_memory(double memory) {
  require(memory >= 0 && memory < 1, "memory must be from 0 to below 1, not ", memory);
}

inline void require_odd_sides(const Image& image, const char* name) {
  fields::require_image(image, name);
  require(image.rows() % 2 == 1 && image.cols() % 2 == 1, name,
          " must have odd sides, so as to have a centre");
}

}  // namespace dimtarget
