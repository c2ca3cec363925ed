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

std::optional<Survey> from_sample(const ImageView& view, const Pixels& pixel) {
  std::vector<double> values, changes;
  const Index area = view.rows * view.cols;
  for (Index i = 0; i < std::min(area, std::clamp<Index>(area / 512, 511, 4095)); ++i) {
    const Index down = view.rows > 1 && (view.cols == 1 || i % 2);
    const Index across = !down && view.cols > 1;
    const auto [r, c] = scattered_point(i, view.rows - down, view.cols - across);
    const double value = pixel(r, c);
    const double change = std::abs(pixel(r + down, c + across) - value);
    if (std::isnan(change)) continue;
    values.push_back(value);
    if (change > 0) changes.push_back(change);
  }
  if (2 * std::ssize(changes) < kEnoughChanges) return {};
  // Noise is much the same size everywhere; the tails of noise-free targets span many powers of ten.
  const double unit = quantile(changes, 0.5);
  const auto unlike = [&](double change) { return change < 1e-3 * unit || change > 1e4 * unit; };
  if (std::ranges::count_if(changes, unlike) > std::ssize(changes) / 4) return {};
  const bool sparse = 2 * changes.size() < values.size();
  if (values.size() % 2 == 0) values.pop_back();  // so that a frame and its negative have the same median
  const double step = *std::min_element(changes.begin(), changes.end());
  return Survey{quantile(values, 0.5), unit, static_cast<float>(step / unit), sparse};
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
  return {first, unit, changes > kEnoughChanges ? static_cast<float>(step / unit) : 0, true};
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
