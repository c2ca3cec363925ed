#include "score/spike.hpp"

#include <array>

namespace dimtarget {

bool is_spike(const Level& frame, double row, double col, float sign) {
  // A Gaussian spot of deviation 0.48 pixels gives its neighbours this share, at the least.
  constexpr float kNeighbourShare = 0.115f;
  Source x;
  (Rect::near(row, col, 1) & frame.area()).for_each([&](Index r, Index c) {
    if (!frame.missing[r][c] && (!x.data || sign * frame.pixels[r][c] > sign * x[0][0]))
      x = frame.pixels.at(r, c);
  });
  if (!x.data) return false;
  const bool down = frame.pixels.rows() > 1, across = frame.pixels.cols() > 1;
  const auto beside = [&](Index step) {
    const float vertical = down * (x[-step][0] + x[step][0]), level = across * (x[0][-step] + x[0][step]);
    return sign * (vertical + level) / std::max(2 * (down + across), 1);
  };
  const float neighbours = beside(1), top = sign * x[0][0];
  if (neighbours - beside(2) > 2 * kNeighbourShare * (top - beside(2))) return false;

  // Along an axis of one pixel, the mirror would show the top itself.
  std::array<float, 12> around{};
  auto next = around.begin();
  for (const auto& [a, b] : {std::pair{0, 2}, {2, 2}, {0, 3}}) {
    for (const auto& [r, c] : {std::pair{a, b}, {b, -a}, {-a, -b}, {-b, a}})
      *next++ = sign * x[across || r != 0 ? r : c][down || c != 0 ? c : r];
  }
  std::ranges::sort(around);
  const float background = (around[5] + around[6]) / 2, rise = top - background;
  return neighbours - background < kNeighbourShare * rise && rise > 3 * (around[9] - around[2]);
}

}  // namespace dimtarget
