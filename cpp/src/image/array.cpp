#include "dimtarget/array.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "image/require.hpp"

namespace dimtarget::detail {

Index element_count(const Shape& shape) {
  Index count = shape.empty() ? 0 : 1;
  for (const Index length : shape) {
    require(length >= 0, "an array's length cannot be negative, as ", length, " is");
    require(!__builtin_mul_overflow(count, length, &count) && count <= kMaxElements,
            "an array can have at most 2^36 elements");
  }
  return count;
}

void* allocate(std::size_t bytes) {
  // Faulting a large block in 4 KiB at a time costs more than most passes over it.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t alignment = bytes >= 2 * kHugePage ? kHugePage : 64;
  bytes = (bytes / alignment + 1) * alignment;
  void* memory = std::aligned_alloc(alignment, bytes);
  if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void Release::operator()(void* memory) const noexcept { std::free(memory); }

}  // namespace dimtarget::detail
