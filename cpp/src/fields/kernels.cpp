#include "fields/kernels.hpp"

#include "fields/vector_math.hpp"

namespace dimtarget::simd {
namespace {

using fields::Key;
using Words = std::uint32_t __attribute__((vector_size(4 * kLanes)));
constexpr auto kEachLane = std::make_integer_sequence<int, kLanes>{};

// Threefry-4x32 with 12 rounds (Salmon et al. 2011). It needs only sums, rotations and exclusive or.
[[gnu::always_inline]] inline void threefry(Words (&x)[4], Key key) {
  constexpr int kRotations[8][2] = {{10, 26}, {11, 21}, {13, 27}, {23, 5},
                                    {6, 20},  {17, 11}, {25, 10}, {18, 20}};
  const std::uint32_t low = key.seed, high = key.seed >> 32;
  const std::uint32_t keys[5] = {low, high, key.channel, 0, 0x1BD11BDA ^ low ^ high ^ key.channel};
  const auto mix = [](Words& a, Words& b, int bits) {
    a += b;
    b = (b << bits | b >> (32 - bits)) ^ a;
  };
  const auto inject = [&](int n) {
    for (int i = 0; i < 4; ++i) x[i] += keys[(n + i) % 5] + (i == 3 ? n : 0);
  };
  inject(0);
#pragma GCC unroll 12
  for (int round = 0; round < 12; ++round) {
    mix(x[0], x[round % 2 ? 3 : 1], kRotations[round % 8][0]);
    mix(x[2], x[round % 2 ? 1 : 3], kRotations[round % 8][1]);
    if (round % 4 == 3) inject(round / 4 + 1);
  }
}

// Box-Muller. The angle covers half a turn, and the radius takes its sign from a spare bit.
[[gnu::always_inline]] inline void store_normals(Words first, Words second, float* cosines, float* sines) {
  const Floats uniform = (__builtin_convertvector(Ints(first >> 1), Floats) + 0.5F) * 0x1p-31F;
  const auto radius = Floats(Words(sqrt(-2 * log(uniform))) ^ first << 31);
  const Floats x = __builtin_convertvector(Ints(second), Floats) * (1.5707963268F * 0x1p-31F);
  const Floats xx = x * x;
  store(cosines, radius * polynomial(xx, 1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800));
  store(sines, radius * x * polynomial(xx, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800));
}

// A block is 16 counters of 4 words, laid out alike on every instruction set.
void normals(Key key, Index first, Index count, float* to) {
  Words lanes;
  for (int i = 0; i < kLanes; ++i) lanes[i] = i;
  for (Index block = first; block < first + count; ++block, to += fields::kNormalsPerBlock) {
    for (int lane = 0; lane < 16; lane += kLanes) {
      Words x[4] = {lanes + lane, Words{} + static_cast<std::uint32_t>(block),
                    Words{} + static_cast<std::uint32_t>(block >> 32), Words{}};
      threefry(x, key);
      store_normals(x[0], x[1], to + lane, to + 16 + lane);
      store_normals(x[2], x[3], to + 32 + lane, to + 48 + lane);
    }
  }
}

template <int kBy, int... kLane>
Floats delayed(Floats v, float fill, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(broadcast(fill), v, (kLanes - kBy + kLane)...);
}

/// Lane i holds the map y -> factor y + term. Afterwards it holds the maps of lanes 0 ... i in turn.
template <int kBy = 1>
[[gnu::always_inline]] inline void compose(Floats& factor, Floats& term) {
  if constexpr (kBy < kLanes) {
    term += factor * delayed<kBy>(term, 0, kEachLane);
    factor *= delayed<kBy>(factor, 1, kEachLane);
    compose<2 * kBy>(factor, term);
  }
}

/// Continues a recursion over one vector at `to`, and returns its last value in every lane.
[[gnu::always_inline]] inline Floats advance(Floats previous, Floats factor, Floats term, float* to) {
  compose(factor, term);
  const Floats values = factor * previous + term;
  store(to, values);
  return broadcast(values[kLanes - 1]);
}

void recur_along(Sink x, Index rows, Index cols, float rho, float gain) {
  for (Index r = 0; r < rows; ++r) {
    float* line = x[r];
    Floats previous = broadcast(line[0]);
    Index c = 1;
    for (; c + kLanes <= cols; c += kLanes) {
      previous = advance(previous, broadcast(rho), gain * load(line + c), line + c);
    }
    for (; c < cols; ++c) line[c] = rho * line[c - 1] + gain * line[c];
  }
}

void recur_down(Sink x, Index rows, Index cols, float rho, float gain) {
  for (Index r = 1; r < rows; ++r) {
    const float* __restrict above = x[r - 1];
    float* __restrict line = x[r];
    for (Index c = 0; c < cols; ++c) line[c] = rho * above[c] + gain * line[c];
  }
}

float mixed(float previous, float fresh, float rho) {
  return rho * previous + __builtin_sqrtf(1 - rho * rho) * fresh;
}

void mix_along(Sink x, Source rho, Index rows, Index cols) {
  for (Index r = 0; r < rows; ++r) {
    float* line = x[r];
    Floats previous = broadcast(line[0]);
    Index c = 1;
    for (; c + kLanes <= cols; c += kLanes) {
      const Floats factor = load(rho[r] + c);
      previous = advance(previous, factor, sqrt(1 - factor * factor) * load(line + c), line + c);
    }
    for (; c < cols; ++c) line[c] = mixed(line[c - 1], line[c], rho[r][c]);
  }
}

void mix_down(Sink x, Source rho, Index rows, Index cols) {
  for (Index r = 1; r < rows; ++r) {
    const float* __restrict above = x[r - 1];
    float* __restrict line = x[r];
    for (Index c = 0; c < cols; ++c) line[c] = mixed(above[c], line[c], rho[r][c]);
  }
}

void squash(const float* from, Index count, float centre, float spread, float* to) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) store(to + i, tanh(centre + spread * load(from + i)));
  for (; i < count; ++i) to[i] = tanh(centre + spread * broadcast(from[i]))[0];
}

}  // namespace

template <>
const fields::FieldKernels& compiled<fields::FieldKernels, kIsa>() {
  static constexpr fields::FieldKernels table{normals, recur_along, recur_down, mix_along, mix_down, squash};
  return table;
}

}  // namespace dimtarget::simd
