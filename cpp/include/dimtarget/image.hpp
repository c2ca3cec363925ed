#pragma once

#include <cstdint>
#include <type_traits>

#include "dimtarget/array.hpp"

namespace dimtarget {

enum class PixelType { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

template <class T>
constexpr PixelType pixel_type() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "pixels are integers, float or double");
  using enum PixelType;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
  if (std::is_signed_v<T>) return sizeof(T) == 1 ? i8 : sizeof(T) == 2 ? i16 : sizeof(T) == 4 ? i32 : i64;
  return sizeof(T) == 1 ? u8 : sizeof(T) == 2 ? u16 : sizeof(T) == 4 ? u32 : u64;
}

/// Two-dimensional pixels in the caller's memory, which is never written. (0, 0) is the first pixel's centre.
struct ImageView {
  const void* data = nullptr;  ///< the pixel at (0, 0), in this machine's byte order
  PixelType type = PixelType::u8;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;  ///< in bytes, of either sign
  Index col_stride = 0;

  ImageView() = default;

  /// Rows that follow each other without a gap.
  template <class T>
  ImageView(const T* pixels, Index rows, Index cols)
      : ImageView(pixels, rows, cols, cols * sizeof(T), sizeof(T)) {}

  template <class T>
  ImageView(const T* pixels, Index rows, Index cols, Index row_stride, Index col_stride = sizeof(T))
      : data(pixels),
        type(pixel_type<T>()),
        rows(rows),
        cols(cols),
        row_stride(row_stride),
        col_stride(col_stride) {}

  template <class T>
  ImageView(const Array<T>& array) : ImageView(array.data(), array.rows(), array.cols()) {}

  /// The same pixels, `bytes` further on: another band, or another plane of a volume.
  ImageView shifted(Index bytes) const {
    ImageView view = *this;
    view.data = static_cast<const char*>(data) + bytes;
    return view;
  }

  ImageView transposed() const {
    ImageView view = *this;
    std::swap(view.rows, view.cols);
    std::swap(view.row_stride, view.col_stride);
    return view;
  }

  /// The part of the given size whose first pixel is (row, col).
  ImageView crop(Index row, Index col, Index height, Index width) const {
    ImageView view = shifted(row * row_stride + col * col_stride);
    view.rows = height;
    view.cols = width;
    return view;
  }
};

/// A contiguous copy in single precision.
Image to_image(const ImageView& view);

}  // namespace dimtarget
