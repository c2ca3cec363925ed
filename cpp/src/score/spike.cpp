#include "score/spike.hpp"

#include <array>

namespace dimtarget {

Rise rise_at(const Level& frame, Index row, Index col) {
  const Source x = frame.pixels.at(row, col);
  const bool down = frame.pixels.rows() > 1, across = frame.pixels.cols() > 1;
  const auto beside = [&](Index step) {
    const float vertical = down * (x[-step][0] + x[step][0]), level = across * (x[0][-step] + x[0][step]);
    return (vertical + level) / std::max(2 * (down + across), 1);
  };
  return {x[0][0] - beside(2), beside(1) - beside(2)};
}

bool is_spike(const Level& frame, double row, double col, float sign) {
  Source x;
  Index top_row = 0, top_col = 0;
  (Rect::near(row, col, 1) & frame.area()).for_each([&](Index r, Index c) {
    if (!frame.missing[r][c] && (!x.data || sign * frame.pixels[r][c] > sign * x[0][0]))
      x = frame.pixels.at(top_row = r, top_col = c);
  });
  if (!x.data) return false;
  const Rise near = rise_at(frame, top_row, top_col);
  if (sign * near.neighbours > 2 * kNeighbourShare * sign * near.top) return false;
  const float top = sign * x[0][0], neighbours = top - sign * (near.top - near.neighbours);
  const bool down = frame.pixels.rows() > 1, across = frame.pixels.cols() > 1;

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
