#include "image/patch.hpp"

#include <cmath>

namespace dimtarget {

Image gaussian_window(Index radius, double sigma, double down, double across) {
  Image window({2 * radius + 1, 2 * radius + 1});
  Rect::around(0, 0, radius).for_each([&](Index r, Index c) {
    const double distance = std::hypot(r - down, c - across) / sigma;
    window(r + radius, c + radius) = std::exp(-distance * distance / 2);
  });
  return window;
}

}  // namespace dimtarget
