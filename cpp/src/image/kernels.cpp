#include "image/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

template <class Pixel, class Real>
void convert_as(const ImageView& from, Real offset, Real scale, Sink to) {
  const Index rows = from.rows, cols = from.cols, step = from.col_stride;
  const auto row = [&](Index r) { return static_cast<const char*>(from.data) + r * from.row_stride; };
  // Wide types lose a power of 2 first, and then round as the narrow ones do: equal values give equal floats.
  int exponent = 0;
  const float fraction = sizeof(Real) > sizeof(float) ? 2 * __builtin_frexp(scale, &exponent) : scale;
  const Real power = __builtin_ldexp(0.5, exponent);
  const auto value = [=](const char* address) {
    Pixel pixel;
    __builtin_memcpy(&pixel, address, sizeof pixel);
    const Real difference = static_cast<Real>(pixel) - offset;
    return static_cast<float>(sizeof(Real) > sizeof(float) ? difference * power : difference) * fraction;
  };
  if (step == sizeof(Pixel)) {
    for (Index r = 0; r < rows; ++r) {
      const char* __restrict in = row(r);
      float* __restrict out = to[r];
      for (Index c = 0; c < cols; ++c) out[c] = value(in + c * sizeof(Pixel));
    }
    return;
  }
  // A transposed view is read a few columns at a time, which uses each of its cache lines in full.
  const Index block = step > 64 || step < -64 ? 8 : cols;
  for (Index first = 0; first < cols; first += block) {
    const Index end = min(first + block, cols);
    for (Index r = 0; r < rows; ++r) {
      const char* in = row(r);
      for (Index c = first; c < end; ++c) to[r][c] = value(in + c * step);
    }
  }
}

void convert(const ImageView& from, double offset, double scale, Sink to) {
  using enum PixelType;
  switch (from.type) {
    case u8:
      return convert_as<std::uint8_t, float>(from, offset, scale, to);
    case i8:
      return convert_as<std::int8_t, float>(from, offset, scale, to);
    case u16:
      return convert_as<std::uint16_t, float>(from, offset, scale, to);
    case i16:
      return convert_as<std::int16_t, float>(from, offset, scale, to);
    case f32:
      return convert_as<float, float>(from, offset, scale, to);
    case u32:
      return convert_as<std::uint32_t, double>(from, offset, scale, to);
    case i32:
      return convert_as<std::int32_t, double>(from, offset, scale, to);
    case u64:
      return convert_as<std::uint64_t, double>(from, offset, scale, to);
    case i64:
      return convert_as<std::int64_t, double>(from, offset, scale, to);
    case f64:
      return convert_as<double, double>(from, offset, scale, to);
  }
}

// Correlation keeps kRows output rows in registers, so that one load feeds up to kHeight multiplications.
constexpr int kMaxHeight = 7;

template <int kRows, int kHeight>
[[gnu::always_inline]] inline void accumulate(Floats (&sums)[kRows], Source from, Source weights,
                                              Index width) {
  for (Index j = 0; j < width; ++j) {
    Floats column[kHeight];
#pragma GCC unroll 8
    for (int i = 0; i < kHeight; ++i) column[i] = broadcast(weights[i][j]);
    const float* in = from[0] + j;
#pragma GCC unroll 32
    for (int r = 0; r < kRows + kHeight - 1; ++r, in += from.stride) {
      const Floats pixels = load_once(in);
#pragma GCC unroll 8
      for (int i = 0; i < kHeight; ++i) {
        if (r - i >= 0 && r - i < kRows) sums[r - i] += column[i] * pixels;
      }
    }
  }
}

template <int kRows, int kLastHeight>
void correlate_rows(Source from, Source weights, Index height, Index width, Sink to, Index cols) {
  for (Index c = 0; c < cols; c += kLanes) {
    Floats sums[kRows] = {};
    Index i = 0;
    for (; i + kLastHeight < height; i += kMaxHeight) {
      accumulate<kRows, kMaxHeight>(sums, from.at(i, c), weights.at(i, 0), width);
    }
    accumulate<kRows, kLastHeight>(sums, from.at(i, c), weights.at(i, 0), width);
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) store(to[r] + c, sums[r], cols - c);
  }
}

template <int kLastHeight = kMaxHeight>
void correlate(Source from, Source weights, Index height, Index width, Sink to, Index rows, Index cols) {
  if constexpr (kLastHeight > 1) {
    if ((height - 1) % kMaxHeight + 1 != kLastHeight) {
      return correlate<kLastHeight - 1>(from, weights, height, width, to, rows, cols);
    }
  }
  constexpr int kRows = 8;
  for (Index r = 0; r < rows; r += rows < kRows ? 1 : kRows) {
    if (rows < kRows) {
      correlate_rows<1, kLastHeight>(from.at(r, 0), weights, height, width, to.at(r, 0), cols);
    } else {
      const Index first = min(r, rows - kRows);  // the last block overlaps the one before
      correlate_rows<kRows, kLastHeight>(from.at(first, 0), weights, height, width, to.at(first, 0), cols);
    }
  }
}

bool clamp(Sink values, Index rows, Index cols, float limit) {
  int finite = 1;
  for (Index r = 0; r < rows; ++r) {
    float* row = values[r];
    for (Index c = 0; c < cols; ++c) {
      const float poison = row[c] * 0;  // NaN unless the value is finite
      finite &= poison == 0;
      row[c] = max(min(row[c], limit), -limit) + poison;
    }
  }
  return finite;
}

float highest(Source values, Index rows, Index cols, float sign) {
  float top = sign * values[0][0];
  Floats tops = broadcast(top);
  for (Index r = 0; r < rows; ++r) {
    Index c = 0;
    for (; c + kLanes <= cols; c += kLanes) tops = max(tops, sign * load(values[r] + c));
    for (; c < cols; ++c) top = max(top, sign * values[r][c]);
  }
  for (int i = 0; i < kLanes; ++i) top = max(top, tops[i]);
  return top;
}

void halve(Source from, Sink to, Index rows, Index cols) {
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kLanes) {
      const Source block = from.at(2 * r, 2 * c);
      const Floats left = load(block[0]) + load(block[1]);
      const Floats right = load(block[0] + kLanes) + load(block[1] + kLanes);
      store(to[r] + c, (even_lanes(left, right) + odd_lanes(left, right)) * 0.25f, cols - c);
    }
  }
}

}  // namespace

template <>
const ImageKernels& compiled<ImageKernels, kIsa>() {
  static constexpr ImageKernels table{
      .convert = convert, .correlate = correlate<>, .clamp = clamp, .highest = highest, .halve = halve};
  return table;
}

}  // namespace dimtarget::simd
