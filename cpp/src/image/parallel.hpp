#pragma once

#include <algorithm>
#include <functional>

#include "dimtarget/array.hpp"
#include "image/rect.hpp"

namespace dimtarget {

inline constexpr int kMaxThreads = 1024;

/// The number of threads that `threads` stands for. Throws if it is out of range.
int thread_count(Threads threads);

/// Runs task(0) ... task(count - 1) in any order, and rethrows the first exception. A nested call is serial.
/// Split work by its size alone and combine the parts in index order, so that `threads` changes no bit.
void parallel_for(Index count, Threads threads, const std::function<void(Index)>& task);

/// An image cut into strips of rows, and those into pieces if they would not stay in cache.
class Tiling {
 public:
  Tiling(Index rows, Index cols, Index tile_rows = 64, Index tile_cols = 1024)
      : rows_(rows), cols_(cols), tile_rows_(tile_rows), tile_cols_(tile_cols) {}

  Index size() const { return (rows_ + tile_rows_ - 1) / tile_rows_ * across(); }

  Rect operator[](Index i) const {
    const Index row = i / across() * tile_rows_;
    const Index col = i % across() * tile_cols_;
    return {row, col, std::min(tile_rows_, rows_ - row), std::min(tile_cols_, cols_ - col)};
  }

 private:
  Index across() const { return (cols_ + tile_cols_ - 1) / tile_cols_; }

  Index rows_, cols_, tile_rows_, tile_cols_;
};

template <class Task>
void for_each_tile(const Tiling& tiles, Threads threads, const Task& task) {
  parallel_for(tiles.size(), threads, [&](Index i) { task(tiles[i]); });
}

/// Joins what task(tile, found) appends to `found` for each tile, in the order of the tiles.
template <class T, class Task>
std::vector<T> collect_from_tiles(const Tiling& tiles, Threads threads, const Task& task) {
  std::vector<std::vector<T>> parts(tiles.size());
  parallel_for(tiles.size(), threads, [&](Index i) { task(tiles[i], parts[i]); });
  std::vector<T> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace dimtarget
