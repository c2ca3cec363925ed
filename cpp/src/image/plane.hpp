#pragma once

#include <algorithm>

#include "dimtarget/array.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

constexpr Index round_up(Index n, Index multiple) { return (n + multiple - 1) / multiple * multiple; }

/// Where `i` falls when 0 ... n - 1 is mirrored at both ends, without repeating the end.
constexpr Index mirror(Index i, Index n) {
  if (i >= 0 && i < n) return i;
  const Index period = std::max<Index>(2 * n - 2, 1);
  i = (i < 0 ? -i : i) % period;
  return i < n ? i : period - i;
}

/// A working image. Rows are aligned, it has a margin on every side, and whole vectors may be read
/// before and after a row. Reshaping keeps the memory, so a stream allocates once.
template <class T>
class Plane {
 public:
  /// Leaves the values unset.
  void reshape(Index rows, Index cols, Index margin = 0) {
    const Index left = round_up(margin + 1, kMaxLanes);
    // An odd number of cache lines keeps the rows of a column in different cache sets.
    const Index stride = round_up(left + cols + margin + 4 * kMaxLanes, 2 * kMaxLanes) + kMaxLanes;
    const Index size = (rows + 2 * margin) * stride;
    if (size > storage_.size()) {
      *this = {};  // frees the old memory first, and is whole if there is no new
      storage_ = Array<T>({size});
    }
    rows_ = rows;
    cols_ = cols;
    margin_ = margin;
    stride_ = stride;
    origin_ = margin * stride + left;
  }

  /// For planes whose margin nothing writes to.
  void reshape_with_zero_margin(Index rows, Index cols, Index margin) {
    if (rows == rows_ && cols == cols_) return;
    reshape(rows, cols, margin);
    fill(T{});
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index margin() const { return margin_; }

  T* operator[](Index row) { return storage_.data() + origin_ + row * stride_; }
  const T* operator[](Index row) const { return storage_.data() + origin_ + row * stride_; }
  Rows<T> at(Index row, Index col) { return {(*this)[row] + col, stride_}; }
  Rows<const T> at(Index row, Index col) const { return {(*this)[row] + col, stride_}; }

  /// Sets the margin too.
  void fill(T value) { std::fill_n(storage_.data(), (rows_ + 2 * margin_) * stride_, value); }

  /// By 180 degrees.
  void turn_half() {
    for (Index r = 0; r < rows_; ++r) std::reverse((*this)[r], (*this)[r] + cols_);
    for (Index r = 0; r < rows_ / 2; ++r)
      std::swap_ranges((*this)[r], (*this)[r] + cols_, (*this)[rows_ - 1 - r]);
  }

  /// Fills the margin with the mirror image of the inside.
  void mirror_margin() {
    for (Index i = 1; i <= margin_; ++i) {
      const Index left = mirror(-i, cols_);
      const Index right = mirror(cols_ - 1 + i, cols_);
      for (Index r = 0; r < rows_; ++r) {
        T* row = (*this)[r];
        row[-i] = row[left];
        row[cols_ - 1 + i] = row[right];
      }
    }
    for (Index i = 1; i <= margin_; ++i) {
      for (const Index r : {-i, rows_ - 1 + i}) {
        std::copy_n((*this)[mirror(r, rows_)] - margin_, cols_ + 2 * margin_, (*this)[r] - margin_);
      }
    }
  }

 private:
  Array<T> storage_;
  Index rows_ = 0, cols_ = 0, margin_ = 0, stride_ = 0, origin_ = 0;
};

}  // namespace dimtarget
