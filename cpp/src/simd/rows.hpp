#pragma once

#include <cstddef>

namespace dimtarget {

using Index = std::ptrdiff_t;

/// The widest vector, in floats. A kernel may read one before the start of a row, and a few past its end.
inline constexpr Index kMaxLanes = 16;

/// Rows of values a fixed distance apart: how kernels see an image. Indices may be negative.
template <class T>
struct Rows {
  T* data = nullptr;
  Index stride = 0;

  [[gnu::always_inline]] T* operator[](Index row) const { return data + row * stride; }
  [[gnu::always_inline]] Rows at(Index row, Index col) const { return {data + row * stride + col, stride}; }
  [[gnu::always_inline]] operator Rows<const T>() const { return {data, stride}; }
};

using Source = Rows<const float>;
using Sink = Rows<float>;

}  // namespace dimtarget
