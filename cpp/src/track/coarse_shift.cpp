#include "track/coarse_shift.hpp"

#include <cmath>

#include "image/curves.hpp"

namespace dimtarget {
namespace {

/// Each pixel less the mean of its 3 x 3 window, squashed so that no one bright thing decides the match, and
/// scaled to unit energy. Covers `extent`, with zeros outside the level.
void read_texture(const Level& level, const Rect& extent, Patch& texture) {
  static const Image high_pass = [] {
    Image weights({3, 3}, -1);
    weights(1, 1) = 8;
    return weights;
  }();
  const Rect area = level.area(), inside = Rect{area.rows > 2, area.cols > 2, area.rows - 2 * (area.rows > 2),
                                                area.cols - 2 * (area.cols > 2)};
  texture.cover(extent);
  texture.zero_outside(inside);
  correlate_centred(level.pixels, high_pass, inside, texture);
  float typical = 1e-20f, energy = 1e-20f;
  inside.for_each([&](Index r, Index c) {
    if (level.holes && level.count_valid(Rect::around(r, c, 1)) < 9) texture(r, c) = 0;
    typical += std::abs(texture(r, c)) / inside.area();
  });
  inside.for_each([&](Index r, Index c) {
    float& value = texture(r, c);
    value /= std::abs(value) + typical;
    energy += value * value;
  });
  inside.for_each([&, scale = 1 / std::sqrt(energy)](Index r, Index c) { texture(r, c) *= scale; });
}

}  // namespace

int coarse_depth(Index rows, Index cols) {
  int depth = 0;
  while ((rows >> depth) * (cols >> depth) > 64 * 64 || std::max(rows, cols) >> depth > 512) ++depth;
  return depth;
}

Point coarse_shift(const Level& before, const Level& now) {
  const Rect area = now.area();
  const Index down = 3 * area.rows / 10, across = 3 * area.cols / 10;
  const Rect shifts{-down, -across, 2 * down + 1, 2 * across + 1};
  thread_local Patch earlier, later, match;
  read_texture(before, area, earlier);
  read_texture(now, {-down, -across, area.rows + 2 * down, area.cols + 2 * across}, later);
  image_kernels().correlate(later.at(-down, -across), earlier.at(0, 0), area.rows, area.cols,
                            match.cover(shifts), shifts.rows, shifts.cols);
  Index row = 0, col = 0;
  shifts.for_each([&](Index r, Index c) {
    if (match(r, c) > match(row, col)) row = r, col = c;
  });
  if (match(row, col) * std::sqrt(area.area()) < 5.5) return 0;
  const auto vertex = [&](Index i, Index j) -> double {
    if ((Rect{row - i, col - j, 1 + 2 * i, 1 + 2 * j} & shifts).area() < 3) return 0;
    return parabola_vertex(match(row - i, col - j), match(row, col), match(row + i, col + j));
  };
  return Point(row + vertex(1, 0), col + vertex(0, 1)) * now.pitch();
}

}  // namespace dimtarget
