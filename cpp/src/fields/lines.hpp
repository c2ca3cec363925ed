#pragma once

// Work on an N-D array, split by its size alone.

#include <functional>
#include <numeric>

#include "image/parallel.hpp"

namespace dimtarget::fields {

inline constexpr Index kSpan = Index{1} << 16;

/// Calls task(begin, count) on pieces of 0 ... size - 1.
template <class Task>
void for_each_span(Index size, Threads threads, const Task& task) {
  for_each_tile({1, size, 1, kSpan}, threads, [&](const Rect& span) { task(span.col, span.cols); });
}

/// Neighbouring lines of an array, all along one axis.
struct Lines {
  Index first;   ///< the offset of the first line's first sample
  Index count;   ///< of lines
  Index length;  ///< of each line
  Index stride;  ///< between lines if they are rows, and otherwise between a line's samples
  bool are_rows;

  Index offset(Index line, Index sample) const {
    return first + (are_rows ? line * stride + sample : sample * stride + line);
  }
};

template <class Task>
void for_each_lines(const Shape& shape, std::size_t axis, Threads threads, const Task& task) {
  const Index length = shape[axis];
  const Index outer = std::accumulate(shape.begin(), shape.begin() + axis, Index{1}, std::multiplies());
  const Index inner = std::accumulate(shape.begin() + axis + 1, shape.end(), Index{1}, std::multiplies());
  const Tiling tiles(outer, inner, std::max<Index>(kSpan / (length * inner), 1), 1024);
  for_each_tile(tiles, threads, [&](const Rect& tile) {
    if (inner == 1) return task(Lines{tile.row * length, tile.rows, length, length, true});
    for (Index i = tile.row; i < tile.row + tile.rows; ++i) {
      task(Lines{i * length * inner + tile.col, tile.cols, length, inner, false});
    }
  });
}

}  // namespace dimtarget::fields
