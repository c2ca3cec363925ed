#pragma once

#include <algorithm>
#include <cmath>

#include "simd/rows.hpp"

namespace dimtarget {

struct Rect {
  Index row = 0;
  Index col = 0;
  Index rows = 0;
  Index cols = 0;

  static Rect around(Index row, Index col, Index radius) { return Rect{row, col, 1, 1}.grown(radius); }

  /// The pixels within `radius` of the one nearest to a position.
  static Rect near(double row, double col, double radius) {
    return around(std::lround(row), std::lround(col), std::lround(radius));
  }

  Index bottom() const { return row + rows; }
  Index right() const { return col + cols; }
  Index area() const { return rows * cols; }
  bool operator==(const Rect&) const = default;

  Rect grown(Index by) const { return {row - by, col - by, rows + 2 * by, cols + 2 * by}; }

  /// The overlap, whose area is 0 if there is none.
  Rect operator&(const Rect& other) const {
    const Index top = std::max(row, other.row);
    const Index left = std::max(col, other.col);
    return {top, left, std::max<Index>(std::min(bottom(), other.bottom()) - top, 0),
            std::max<Index>(std::min(right(), other.right()) - left, 0)};
  }

  /// Calls visit(row, col) in raster order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index r = row; r < bottom(); ++r) {
      for (Index c = col; c < right(); ++c) visit(r, c);
    }
  }

  /// Calls visit(part) on up to four rectangles that cover this one outside `hole`.
  template <class Visit>
  void for_each_part_outside(const Rect& hole, const Visit& visit) const {
    const Rect in = *this & hole;
    if (in.area() == 0) return visit(*this);
    for (const Rect& part : {Rect{row, col, in.row - row, cols}, Rect{in.row, col, in.rows, in.col - col},
                             Rect{in.row, in.right(), in.rows, right() - in.right()},
                             Rect{in.bottom(), col, bottom() - in.bottom(), cols}}) {
      if (part.area() > 0) visit(part);
    }
  }
};

}  // namespace dimtarget
