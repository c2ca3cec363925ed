#include "predict/adaptive_kernels.hpp"

#include "fields/vector_math.hpp"

namespace dimtarget::simd {
namespace {

using predictors::Scan;

// Differences from the pixel come first, so that a high level costs no precision.
void pair_up(Source frame, Index rows, Index cols, int radius, bool centred, Sink to) {
  const int side = 2 * radius + 1, pairs = side * side / 2;
  Index offsets[predictors::kMaxTaps];
  for (int k = 0; k < pairs; ++k) offsets[k] = (k / side - radius) * frame.stride + k % side - radius;
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kLanes) {
      const float* at = frame[r] + c;
      const Floats pixel = load(at);
      Floats differences[predictors::kMaxTaps], sum{};
      for (int k = 0; k < pairs; ++k) {
        sum += differences[k] = 0.5F * ((load(at + offsets[k]) - pixel) + (load(at - offsets[k]) - pixel));
      }
      const Floats base = centred ? sum * (-1.0F / pairs) : pixel;
      store(to[0] + r * cols + c, base);
      for (int k = 0; k < pairs; ++k) store(to[k + 1] + r * cols + c, base + differences[k]);
    }
  }
}

void add_moments(const float* const* series, int count, Index length, double* moments) {
  const Index whole = length / kLanes * kLanes;
  for (int i = 0; i < count; ++i) {
    for (int first = 0; first <= i; first += 4) {
      const float* others[4];
      for (int k = 0; k < 4; ++k) others[k] = series[min(first + k, i)];
      Floats sums[4] = {};
      for (Index n = 0; n < whole; n += kLanes) {
        for (int k = 0; k < 4; ++k) sums[k] += load(series[i] + n) * load(others[k] + n);
      }
      for (int j = first; j <= min(first + 3, i); ++j) {
        float product = total(sums[j - first])[0];
        for (Index n = whole; n < length; ++n) product += series[i][n] * series[j][n];
        moments[j * count + i] = moments[i * count + j] += product;
      }
    }
  }
}

// The weights stay in registers. Each pixel waits for the last one's step, which sets the speed.
template <int kVectors, bool kStable>
void scan_with(const Scan row, float* weights, float& stored_power, float* residual) {
  const int area = row.side * row.side, centre = area / 2, taps = row.paired ? centre : area - 1;
  const float share = 1.0F / taps;
  Floats a[kVectors], used[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    a[v] = load(weights + v * kLanes);
    for (int i = 0, k = v * kLanes; i < kLanes; ++i, ++k)
      used[v][i] = k < centre || (!row.paired && k > centre && k < area);
  }
  float power = stored_power;
  for (Index n = 0; n < row.cols; ++n) {
    const Index c = row.backwards ? row.cols - 1 - n : n;
    const float *patch = row.strip + c * row.side, *opposite = row.reversed + (row.cols - 1 - c) * row.side;
    Floats y = broadcast(patch[centre]), u[kVectors], sum{}, energy{}, prediction{};
    for (int v = 0; v < kVectors; ++v) {
      u[v] = load(patch + v * kLanes);
      if (row.paired) u[v] = 0.5F * (u[v] + load(opposite + v * kLanes));
      sum += u[v] = (kStable ? u[v] - y : u[v]) * used[v];
    }
    float step = row.step / (row.age + n * row.ageing);
    if constexpr (kStable) {
      y = total(sum) * -share;
      for (int v = 0; v < kVectors; ++v) {
        u[v] += y * used[v];
        energy += u[v] * u[v];
      }
      const float now = total(energy)[0];
      power = power > 1e-35F ? 0.99F * power + 0.01F * now : now;
      step = power > 1e-35F ? step / (row.sign ? __builtin_sqrtf(power) : power + now) : 0;
    }
    for (int v = 0; v < kVectors; ++v) prediction += a[v] * u[v];
    Floats error = y - total(prediction);
    residual[c] = error[0];
    if (row.sign) error = __builtin_convertvector((error < 0) - (error > 0), Floats);
    for (int v = 0; v < kVectors; ++v) a[v] += error * (step * u[v]);
  }
  for (int v = 0; v < kVectors; ++v) store(weights + v * kLanes, a[v]);
  stored_power = power;
}

template <int kTaps = 16>
void scan(const Scan& row, float* weights, float& power, float* residual) {
  if constexpr (kTaps < predictors::kMaxTaps) {
    if (row.side * row.side / (row.paired ? 2 : 1) > kTaps)
      return scan<2 * kTaps>(row, weights, power, residual);
  }
  (row.stable ? scan_with<kTaps / kLanes, true> : scan_with<kTaps / kLanes, false>)(row, weights, power,
                                                                                    residual);
}

}  // namespace

template <>
const predictors::AdaptiveKernels& compiled<predictors::AdaptiveKernels, kIsa>() {
  static constexpr predictors::AdaptiveKernels table{pair_up, add_moments, scan<>};
  return table;
}

}  // namespace dimtarget::simd
