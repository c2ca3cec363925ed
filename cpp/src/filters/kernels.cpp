#include "filters/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

using namespace filters;

void add_boxes(Rows<const double> integral, const WeightedBox* boxes, int count, Sink to, Index rows,
               Index cols) {
  constexpr int kWidth = kLanes / 2;
  using Doubles = double __attribute__((vector_size(8 * kWidth)));
  using Narrow = float __attribute__((vector_size(4 * kWidth)));
  constexpr int kVectors = kMaxLanes / kWidth;
  const auto at = [&](Index r, Index c, int v) {
    Doubles values;
    __builtin_memcpy(&values, integral[r] + c + v * kWidth, sizeof values);
    return values;
  };
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kMaxLanes) {
      Doubles sums[kVectors] = {};
      for (int i = 0; i < count; ++i) {
        const Box& box = boxes[i].box;
        const Index top = r + box.top, bottom = r + box.bottom + 1;
        const Index left = c + box.left, right = c + box.right + 1;
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) {
          sums[v] += boxes[i].weight *
                     ((at(bottom, right, v) - at(bottom, left, v)) - (at(top, right, v) - at(top, left, v)));
        }
      }
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        const Narrow values = __builtin_convertvector(sums[v], Narrow);
        __builtin_memcpy(to[r] + c + v * kWidth, &values, sizeof values);
      }
    }
  }
}

void magnitudes(const float* from, float* to, Index count) {
  for (Index i = 0; i < count; i += kLanes) store(to + i, abs(load(from + i)));
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_ring_pixel(const Visit& visit) {
#pragma GCC unroll 7
  for (int y = -3; y <= 3; ++y) {
#pragma GCC unroll 7
    for (int x = -3; x <= 3; ++x) {
      if (y * y > 1 || x * x > 1) visit(y, x);
    }
  }
}

void ring(Source pixels, Sink channels, Index cols) {
  for (Index c = 0; c < cols; c += kLanes) {
    // Differences from one of the pixels keep their precision on a high level.
    const Floats level = load(pixels[-2] + c);
    Floats total{};
    for_each_ring_pixel([&](int y, int x) { total += load(pixels[y] + c + x) - level; });
    const Floats offset = total * (1.0F / kRingPixels);

    Floats squares{}, top{}, bottom{}, left{}, right{}, twist{};
    float* to = channels[0] + c;
    const auto put = [&](Floats values) {
      store(to, values);
      to += channels.stride;
    };
    for_each_ring_pixel([&](int y, int x) {
      const Floats value = load(pixels[y] + c + x) - level - offset;
      put(value);
      squares += value * value;
      if (y * y > 1) (y < 0 ? top : bottom) += value;
      if (x * x > 1) (x < 0 ? left : right) += value;
      if (y * y > 1 && x * x > 1) twist += x * y > 0 ? value : -value;
    });
    put(sqrt(squares * (1.0F / kRingPixels)));
    put(abs(right - left) * (1.0F / 14));
    put(abs(bottom - top) * (1.0F / 14));
    put(abs(top + bottom - left - right) * (1.0F / 14));
    put(abs(twist) * (1.0F / 4));
    put(level + offset);
  }
}

}  // namespace

template <>
const FeatureKernels& compiled<FeatureKernels, kIsa>() {
  static constexpr FeatureKernels table{.add_boxes = add_boxes, .magnitudes = magnitudes, .ring = ring};
  return table;
}

}  // namespace dimtarget::simd
