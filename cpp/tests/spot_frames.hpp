#pragma once

#include <cmath>
#include <random>

#include "dimtarget/array.hpp"

/// White noise of deviation 1 around 100, with a spot of 25 at (row, col).
inline dimtarget::Image frame_with_spot(dimtarget::Index rows, dimtarget::Index cols, double row, double col,
                                        unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> noise(100, 1);
  dimtarget::Image frame({rows, cols});
  for (dimtarget::Index r = 0; r < rows; ++r) {
    for (dimtarget::Index c = 0; c < cols; ++c)
      frame(r, c) = noise(random) + 25 * std::exp(-(std::pow(r - row, 2) + std::pow(c - col, 2)) / 1.28);
  }
  return frame;
}
