#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace dimtarget {

using Index = std::ptrdiff_t;
using Shape = std::vector<Index>;

/// How many threads to use; all cores if empty. Results do not depend on it.
using Threads = std::optional<int>;

/// The most elements an array may have. Larger requests throw std::invalid_argument.
inline constexpr Index kMaxElements = Index{1} << 36;

namespace detail {
Index element_count(const Shape& shape);
void* allocate(std::size_t bytes);  // aligned to a cache line
struct Release {
  void operator()(void* memory) const noexcept;
};
}  // namespace detail

/// An N-dimensional array that owns its values, with the last axis contiguous.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;

  /// The values start unset.
  explicit Array(Shape shape)
      : shape_(std::move(shape)),
        size_(detail::element_count(shape_)),
        values_(static_cast<T*>(detail::allocate(size_ * sizeof(T)))) {}

  Array(Shape shape, T value) : Array(std::move(shape)) { std::fill(begin(), end(), value); }
  Array(const Array& other) : Array(other.shape_) { std::copy(other.begin(), other.end(), begin()); }
  Array(Array&& other) noexcept { swap(other); }
  ~Array() = default;

  Array& operator=(Array other) noexcept {
    swap(other);
    return *this;
  }

  void swap(Array& other) noexcept {
    shape_.swap(other.shape_);
    std::swap(size_, other.size_);
    values_.swap(other.values_);
  }

  const Shape& shape() const { return shape_; }
  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// The array seen as a matrix: the last axis gives the columns, and all others the rows.
  Index cols() const { return shape_.empty() ? 0 : shape_.back(); }
  Index rows() const { return empty() ? 0 : size_ / cols(); }
  T* row(Index r) { return data() + r * cols(); }
  const T* row(Index r) const { return data() + r * cols(); }
  T& operator()(Index r, Index c) { return row(r)[c]; }
  const T& operator()(Index r, Index c) const { return row(r)[c]; }

  T* data() { return values_.get(); }
  const T* data() const { return values_.get(); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size_; }
  const T* end() const { return data() + size_; }
  T& operator[](Index i) { return data()[i]; }
  const T& operator[](Index i) const { return data()[i]; }

 private:
  Shape shape_;
  Index size_ = 0;
  std::unique_ptr<T, detail::Release> values_;
};

using Image = Array<float>;

}  // namespace dimtarget
