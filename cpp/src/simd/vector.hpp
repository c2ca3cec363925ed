#pragma once

// The vector type of the instruction set being compiled. Only *kernels.cpp files include this.
//
// Those files keep their functions in an unnamed namespace, and call no inline function that other files
// share (Eigen, most of the standard library): the linker might keep the AVX-512 copy for every caller.

#include <cstdint>
#include <utility>

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace dimtarget::simd {
inline namespace DIMTARGET_ISA {

inline constexpr Isa kIsa = Isa::DIMTARGET_ISA;
inline constexpr int kLanes = kIsa == Isa::avx512 ? 16 : kIsa == Isa::avx2 ? 8 : 4;

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * kLanes)));

inline Floats broadcast(float value) { return value - Floats{}; }

inline Floats load(const float* from) {
  Floats v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

inline void store(float* to, Floats v) { __builtin_memcpy(to, &v, sizeof v); }

/// Stores no more than `count` lanes.
inline void store(float* to, Floats v, Index count) {
  if (count >= kLanes) [[likely]]
    return store(to, v);
#if defined(__AVX512F__)
  _mm512_mask_storeu_ps(to, (1u << count) - 1, v);
#elif defined(__AVX2__)
  _mm256_maskstore_ps(to, __m256i(Ints{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int>(count)), v);
#else
  for (int i = 0; i < count; ++i) to[i] = v[i];
#endif
}

/// For a value that is used several times: GCC would otherwise load it again for each use.
inline Floats load_once(const float* from) {
  Floats v = load(from);
#ifdef __x86_64__
  asm("" : "+v"(v));
#endif
  return v;
}

template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T max(T a, T b) {
  return a > b ? a : b;
}

inline Floats abs(Floats v) { return Floats(Ints(v) & INT32_MAX); }

inline Floats sqrt(Floats v) {
  for (int i = 0; i < kLanes; ++i) v[i] = __builtin_sqrtf(v[i]);
  return v;
}

template <int kBy, int... kLane>
Floats swap_lanes(Floats v, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(v, v, (kLane ^ kBy)...);
}

/// Combines all lanes, pair by pair.
template <int kBy = kLanes / 2, class Combine>
float fold(Floats v, Combine combine) {
  if constexpr (kBy == 0) {
    return v[0];
  } else {
    return fold<kBy / 2>(combine(v, swap_lanes<kBy>(v, std::make_integer_sequence<int, kLanes>{})), combine);
  }
}

inline float sum(Floats v) {
  return fold(v, [](Floats a, Floats b) { return a + b; });
}

inline float highest_lane(Floats v) {
  return fold(v, [](Floats a, Floats b) { return max(a, b); });
}

/// 0, 1, 2...
inline Floats lane_numbers() {
  Floats v{};
  for (int i = 0; i < kLanes; ++i) v[i] = i;
  return v;
}

/// Bit i is set where a[i] > b[i].
inline unsigned greater_bits(Floats a, Floats b) {
#if defined(__AVX512F__)
  return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
#elif defined(__AVX2__)
  return _mm256_movemask_ps(Floats(a > b));
#elif defined(__x86_64__)
  return _mm_movemask_ps(Floats(a > b));
#else
  const Ints bits = (a > b) & Ints{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

template <int kFirst, int... kLane>
Floats alternate_lanes(Floats a, Floats b, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(a, b, (2 * kLane + kFirst)...);
}

template <int kBy, int... kLane>
Floats lanes_from(Floats a, Floats b, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(a, b, (kLane + kBy)...);
}

/// Three neighbouring vectors of one row. Shifting in registers costs less than loading across cache lines.
struct Slider {
  Floats before, here, after;

  /// The vector that starts kBy values after `here`, for kBy from -4 to 4.
  template <int kBy>
  Floats at() const {
    constexpr auto lanes = std::make_integer_sequence<int, kLanes>{};
    if constexpr (kBy < 0) {
      return lanes_from<kLanes + kBy>(before, here, lanes);
    } else {
      return lanes_from<kBy>(here, after, lanes);
    }
  }

  template <int kRadius>
  Floats window_sum() const {
    if constexpr (kRadius == 0) {
      return here;
    } else {
      return window_sum<kRadius - 1>() + (at<-kRadius>() + at<kRadius>());
    }
  }

  void push(Floats next) { before = here, here = after, after = next; }
};

/// 1 / sqrt(v) for positive v, within 5e-6: a guess, and Newton steps.
inline Floats inverse_sqrt(Floats v) {
  const auto refined = [&](Floats y) { return y * (1.5f - 0.5f * v * y * y); };
#if defined(__AVX512F__)
  return refined(_mm512_maskz_rsqrt14_ps(0xFFFF, v));
#else
  return refined(refined(Floats(0x5f375a86 - (Ints(abs(v)) >> 1))));
#endif
}

/// The even and the odd lanes of a followed by b.
inline Floats even_lanes(Floats a, Floats b) {
  return alternate_lanes<0>(a, b, std::make_integer_sequence<int, kLanes>{});
}
inline Floats odd_lanes(Floats a, Floats b) {
  return alternate_lanes<1>(a, b, std::make_integer_sequence<int, kLanes>{});
}

}  // namespace DIMTARGET_ISA
}  // namespace dimtarget::simd
