#include "image/survey.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "image/order.hpp"
#include "image/rect.hpp"

namespace dimtarget {
namespace {

constexpr Index kEnoughChanges = 32;  // fewer differences than this are targets, not noise

template <class Pixel>
double read(const void* address) {
  Pixel pixel;
  std::memcpy(&pixel, address, sizeof pixel);
  return static_cast<double>(pixel);
}

class Pixels {
 public:
  Pixels(const ImageView& view, const std::optional<ImageView>& mask) : view_(view), mask_(mask) {}

  /// NaN where the pixel is to be ignored.
  double operator()(Index r, Index c) const {
    const double value = pixel_at(view_, r, c);
    return std::isfinite(value) && !(mask_ && pixel_at(*mask_, r, c) != 0) ? value : std::nan("");
  }

 private:
  const ImageView& view_;
  const std::optional<ImageView>& mask_;
};

/// Whole numbers times a smooth gain, as after flat-fielding, are no longer evenly spaced. But their second
/// differences are still next to 0 or about a step and more. Returns that step, or 0 if there is no such gap.
double step_under_gain(std::vector<double> bends, double typical_change) {
  std::erase_if(bends, [&](double bend) { return bend > 1e5 * typical_change; });
  const Index count = std::ssize(bends);
  std::ranges::sort(bends);
  for (Index i = count - kEnoughChanges / 2; i > count / 16; --i) {
    const bool clustered = bends[i + (count - i) / 8] < 2 * bends[i];
    if (bends[i] > 5 * bends[i - 1] && clustered) return bends[i];
  }
  return 0;
}

/// Calls visit(at) at scattered places, where at(k) is the pixel k steps on: down and across by turns.
template <class Visit>
void for_each_probe(const ImageView& view, const Pixels& pixel, Index steps, const Visit& visit) {
  const Index area = view.rows * view.cols;
  for (Index i = 0; i < std::min(area, std::clamp<Index>(area / 512, 511, 4095)); ++i) {
    const Index down = view.rows > steps && (view.cols <= steps || i % 2);
    const Index across = !down && view.cols > steps;
    const auto [r, c] = scattered_point(i, view.rows - steps * down, view.cols - steps * across);
    visit([&, r = r, c = c](Index k) { return pixel(r + k * down, c + k * across); });
  }
}

/// The quantisation step. Mostly it is the smallest change, which then comes again and again, beside no
/// change.
double step_of(const ImageView& view, const Pixels& pixel, std::vector<double>& changes, Index probes) {
  double step = std::ranges::min(changes);
  const bool repeats =
      std::ranges::count_if(changes, [&](double change) { return change < 1.001 * step; }) >= 3;
  if (repeats && std::ssize(changes) < probes) return step;
  std::vector<double> bends;
  const double least = 1e-3 * step;
  for_each_probe(view, pixel, 2, [&](const auto& at) {
    const double bend = std::abs(at(0) - 2 * at(1) + at(2));
    if (!std::isnan(bend)) bends.push_back(bend);
    for (const double change :
         {bend, std::abs(at(2) - at(0))}) {  // no neighbours are alike on a slope, or in a mosaic
      if (change > least && change < 0.9 * step) step = change;
    }
  });
  return repeats ? step : std::max(step, step_under_gain(std::move(bends), quantile(changes, 0.5)));
}

std::optional<Survey> from_sample(const ImageView& view, const Pixels& pixel) {
  std::vector<double> values, changes;
  for_each_probe(view, pixel, 1, [&](const auto& at) {
    const double value = at(0), change = std::abs(at(1) - value);
    if (std::isnan(change)) return;
    values.push_back(value);
    if (change > 0) changes.push_back(change);
  });
  if (changes.empty()) return {};
  const double step = step_of(view, pixel, changes, std::ssize(values));
  std::erase_if(changes, [&](double change) { return change < step / 2; });
  if (2 * std::ssize(changes) < kEnoughChanges) return {};
  // Noise is much the same size everywhere; the tails of noise-free targets span many powers of ten.
  const double unit = quantile(changes, 0.5);
  const auto unlike = [&](double change) { return change < 1e-3 * unit || change > 1e4 * unit; };
  if (std::ranges::count_if(changes, unlike) > std::ssize(changes) / 4) return {};
  if (values.size() % 2 == 0) values.pop_back();  // so that a frame and its negative have the same median
  return Survey{quantile(values, 0.5), unit, static_cast<float>(step / unit)};
}

Survey from_all(const ImageView& view, const Pixels& pixel) {
  double first = std::nan(""), previous = first, reach = 0, step = std::numeric_limits<double>::max();
  Index changes = 0;
  Rect{0, 0, view.rows, view.cols}.for_each([&](Index r, Index c) {
    const double value = pixel(r, c);
    if (value == previous || std::isnan(value)) return;
    if (std::isnan(first)) {
      first = value;
    } else {
      ++changes;
      step = std::min(step, std::abs(value - previous));
      reach = std::max(reach, std::abs(value - first));
    }
    previous = value;
  });
  if (changes == 0) return {.offset = std::isnan(first) ? 0 : first, .constant = true};
  const double unit = 1e-3 * reach;
  return {first, unit, changes > kEnoughChanges ? static_cast<float>(step / unit) : 0};
}

}  // namespace

double pixel_at(const ImageView& view, Index row, Index col) {
  const void* address = view.crop(row, col, 1, 1).data;
  using enum PixelType;
  switch (view.type) {
    case u8:
      return read<std::uint8_t>(address);
    case i8:
      return read<std::int8_t>(address);
    case u16:
      return read<std::uint16_t>(address);
    case i16:
      return read<std::int16_t>(address);
    case u32:
      return read<std::uint32_t>(address);
    case i32:
      return read<std::int32_t>(address);
    case u64:
      return read<std::uint64_t>(address);
    case i64:
      return read<std::int64_t>(address);
    case f32:
      return read<float>(address);
    case f64:
      break;
  }
  return read<double>(address);
}

std::pair<Index, Index> scattered_point(Index i, Index rows, Index cols) {
  // Steps of 1/p and 1/p^2 of each side, with p the plastic number, in 32-bit fixed point.
  const auto along = [i](std::uint32_t step, Index length) {
    return static_cast<Index>(static_cast<std::uint32_t>(0x80000000u + i * step) * 0x1p-32 * length);
  };
  return {along(3242174889u, rows), along(2447445414u, cols)};
}

Survey survey(const ImageView& pixels, const std::optional<ImageView>& mask) {
  const Pixels pixel(pixels, mask);
  const auto sampled = from_sample(pixels, pixel);
  return sampled ? *sampled : from_all(pixels, pixel);
}

}  // namespace dimtarget
