#include "score/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

constexpr float kA = 0.92387953f, kB = 0.70710678f, kC = 0.38268343f;

/// The cosines start a quarter turn later.
constexpr float kSines[kRays + kRays / 4] = {0,   kC,  kB, kA,  1,   kA,  kB, kC, 0,  -kC,
                                             -kB, -kA, -1, -kA, -kB, -kC, 0,  kC, kB, kA};

void sample_circle(Source image, const Circle& circle, float gain, float offset, float* values) {
  for (int first = 0; first < kRays; first += kLanes) {
    const auto place = [&](float centre, const float* steps, float last) {
      return min(max(centre + circle.radius * load(steps + first), Floats{}), broadcast(last));
    };
    const Floats y = place(circle.row, kSines, circle.last_row),
                 x = place(circle.col, kSines + kRays / 4, circle.last_col);
    const Ints row = __builtin_convertvector(y, Ints), col = __builtin_convertvector(x, Ints);
    float pairs[2][2 * kLanes];  // each sample's two neighbours in the row above it, and in the row below
    for (int i = 0; i < kLanes; ++i) {
      for (int r = 0; r < 2; ++r)
        __builtin_memcpy(pairs[r] + 2 * i, image[row[i] + r] + col[i], 2 * sizeof(float));
    }
    const Floats down = y - __builtin_convertvector(row, Floats),
                 across = x - __builtin_convertvector(col, Floats);
    const auto along = [&](const float* pair) {
      const Floats left = even_lanes(load(pair), load(pair + kLanes)),
                   right = odd_lanes(load(pair), load(pair + kLanes));
      return left + across * (right - left);
    };
    const Floats above = along(pairs[0]);
    store(values + first, gain * (above + down * (along(pairs[1]) - above)) + offset);
  }
}

Spread spread(Source values, Index rows, Index cols, float centre) {
  const Floats first = broadcast(values[0][0] - centre);
  Floats total{}, squares{}, lowest = first, highest = first;
  for (Index c = 0; c < cols; c += kLanes) {
    const Ints inside = lane_numbers() < static_cast<float>(cols - c);
    for (Index r = 0; r < rows; ++r) {
      const auto value = Floats(Ints(load(values[r] + c) - centre) & inside);
      total += value;
      squares += value * value;
      lowest = min(lowest, inside ? value : first);
      highest = max(highest, inside ? value : first);
    }
  }
  return {sum(total), sum(squares), -highest_lane(-lowest), highest_lane(highest)};
}

}  // namespace

template <>
const ScoreKernels& compiled<ScoreKernels, kIsa>() {
  static constexpr ScoreKernels table{.sample_circle = sample_circle, .spread = spread};
  return table;
}

}  // namespace dimtarget::simd
