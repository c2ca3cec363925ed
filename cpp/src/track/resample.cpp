#include "track/resample.hpp"

#include <array>
#include <cmath>

namespace dimtarget {
namespace {

constexpr Index kTaps = 6;

struct Interpolation {
  Index first;  // the offset of the first tap
  Index taps;
  std::array<float, kTaps> weights;
};

Interpolation interpolation(double offset) {
  constexpr int kFractions = 256;
  // A windowed sinc is sharper, but it misplaces smooth edges a little, which adds up over many frames.
  static const auto table = [] {
    std::array<std::array<float, kTaps>, kFractions> rows{};
    for (int i = 0; i < kFractions; ++i) {
      const double x = 2 + static_cast<double>(i) / kFractions;
      rows[i].fill(1);
      Rect{0, 0, kTaps, kTaps}.for_each([&](Index tap, Index other) {
        if (other != tap) rows[i][tap] *= (x - other) / (tap - other);
      });
    }
    return rows;
  }();
  const Index steps = std::lround(offset * kFractions);
  const Index whole = steps >> 8, fraction = steps & (kFractions - 1);
  return fraction == 0 ? Interpolation{whole, 1, {1}} : Interpolation{whole - 2, kTaps, table[fraction]};
}

}  // namespace

Rect reachable(const Rect& window, const Rect& area, Point offset) {
  // The outermost taps are faint enough to lie in the mirrored margin.
  const auto range = [](double shift, Index length) {
    const Interpolation taps = interpolation(shift);
    return taps.taps == 1 ? std::pair(-taps.first, length) : std::pair(-taps.first - 1, length - 3);
  };
  const auto [row, rows] = range(offset.real(), area.rows);
  const auto [col, cols] = range(offset.imag(), area.cols);
  return window & Rect{row, col, rows, cols};
}

void resample(const Plane<float>& from, const Rect& window, Point offset, float gain, Patch& to) {
  Interpolation down = interpolation(offset.real());
  const Interpolation across = interpolation(offset.imag());
  for (float& weight : down.weights) weight *= gain;
  thread_local Patch columns;
  const Rect wider{window.row, window.col + across.first, window.rows, window.cols + across.taps - 1};
  const auto correlate = image_kernels().correlate;
  correlate(from.at(wider.row + down.first, wider.col), {down.weights.data(), 1}, down.taps, 1,
            columns.cover(wider), wider.rows, round_up(wider.cols, kMaxLanes));
  correlate(columns.at(wider.row, wider.col), {across.weights.data(), 0}, 1, across.taps,
            to.at(window.row, window.col), window.rows, window.cols);
}

}  // namespace dimtarget
