#include "groups/kernels.hpp"

#include <numbers>

#include "simd/vector.hpp"

// The loops have no branches or calls, so the compiler vectorises them.

namespace dimtarget::simd {
namespace {

// ln 2 in two parts, so that an exponent times the first is exact.
constexpr double kLn2High = 0x1.62e42fee00000p-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

// Adding this rounds to an integer, and leaves that integer in the low bits.
constexpr double kRounder = 0x1.8p52;

std::uint64_t bits_of(double value) { return __builtin_bit_cast(std::uint64_t, value); }
double from_bits(std::uint64_t bits) { return __builtin_bit_cast(double, bits); }

/// The sum of r^(k - kTerm) / k! for k from kTerm to 13.
template <int kTerm = 0, std::int64_t kFactorial = 1>
double exp_series(double r) {
  if constexpr (kTerm == 13) {
    return 1.0 / kFactorial;
  } else {
    return 1.0 / kFactorial + r * exp_series<kTerm + 1, kFactorial*(kTerm + 1)>(r);
  }
}

/// atanh(s) / s = 1 + s^2 / 3 + s^4 / 5 ...
template <int kOdd = 1>
double atanh_series(double square) {
  if constexpr (kOdd == 21) {
    return 1.0 / kOdd;
  } else {
    return 1.0 / kOdd + square * atanh_series<kOdd + 2>(square);
  }
}

// e^x = 2^k e^r, with |r| at most ln(2) / 2.
void exp(double* values, Index count) {
  for (Index i = 0; i < count; ++i) {
    const double x = values[i];
    const double rounded = x * std::numbers::log2e + kRounder;
    const double k = rounded - kRounder;
    const double power = from_bits((bits_of(rounded) + 1023) << 52U);
    values[i] = x < -708 ? 0 : power * exp_series(x - k * kLn2High - k * kLn2Low);
  }
}

// x = 2^k m, with m from sqrt(1/2) to sqrt(2), and ln m = 2 atanh((m - 1) / (m + 1)).
void log(double* values, Index count) {
  for (Index i = 0; i < count; ++i) {
    const std::uint64_t bits = bits_of(values[i]);
    const std::uint64_t biased = (bits + bits_of(1) - bits_of(std::numbers::sqrt2 / 2)) >> 52U;
    const double k = from_bits(bits_of(kRounder) + biased) - (kRounder + 1023);
    const double m = from_bits(bits + bits_of(1) - (biased << 52U));
    const double s = (m - 1) / (m + 1);
    values[i] = k * std::numbers::ln2 + 2 * s * atanh_series(s * s);
  }
}

}  // namespace

template <>
const groups::GroupKernels& compiled<groups::GroupKernels, kIsa>() {
  static constexpr groups::GroupKernels table{.exp = exp, .log = log};
  return table;
}

}  // namespace dimtarget::simd
