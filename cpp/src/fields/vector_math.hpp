#pragma once

// Elementary functions on vectors, good to about 2e-7. Only *kernels.cpp files include this.

#include "simd/vector.hpp"

namespace dimtarget::simd {
inline namespace DIMTARGET_ISA {

inline constexpr float kLn2 = 0.69314718056F;

/// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
Floats polynomial(Floats x, double c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return broadcast(static_cast<float>(c0));
  } else {
    return static_cast<float>(c0) + x * polynomial(x, rest...);
  }
}

/// For positive, normal x. With x = 2^e m and s = (m - 1) / (m + 1), ln m = 2 atanh s.
inline Floats log(Floats x) {
  constexpr int kHalfRootTwo = 0x3f3504f3;
  const Ints exponent = (Ints(x) - kHalfRootTwo) >> 23;
  const auto m = Floats(Ints(x) - (exponent << 23));
  const Floats s = (m - 1) / (m + 1);
  return __builtin_convertvector(exponent, Floats) * kLn2 +
         s * polynomial(s * s, 2, 2. / 3, 2. / 5, 2. / 7, 2. / 9);
}

/// 2^x, for x from -126 to 127.
inline Floats exp2(Floats x) {
  constexpr float kRounder = 12582912;  // adding it leaves the nearest integer in the low bits
  const Floats shifted = x + kRounder;
  const Floats power = polynomial(x - (shifted - kRounder), 1, 0.6931471806, 0.2402265070, 0.0555034,
                                  0.0096181291, 0.0013398, 0.0001547);
  return Floats(Ints(power) + (Ints(shifted) << 23));
}

template <int kBit, int... kLane>
Floats swapped(Floats v, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(v, v, (kLane ^ kBit)...);
}

/// The sum of the lanes, in every lane.
template <int kBit = 1>
[[gnu::always_inline]] inline Floats total(Floats v) {
  if constexpr (kBit == kLanes) {
    return v;
  } else {
    return total<2 * kBit>(v + swapped<kBit>(v, std::make_integer_sequence<int, kLanes>{}));
  }
}

inline Floats tanh(Floats x) {
  const Floats e = exp2(min(max(x, broadcast(-20)), broadcast(20)) * (2 / kLn2));
  return (e - 1) / (e + 1);
}

}  // namespace DIMTARGET_ISA
}  // namespace dimtarget::simd
