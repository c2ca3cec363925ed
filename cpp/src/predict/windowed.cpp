#include <array>
#include <bit>

#include "dimtarget/threshold.hpp"
#include "fields/distributions.hpp"
#include "fields/window.hpp"
#include "predict/adaptive_checks.hpp"

namespace dimtarget::thresholds {

using namespace fields;

namespace {

constexpr std::array kTails{0.05, 0.001};  // one-sided; the magnitude has twice these
constexpr Index kMinFitted = 5000;

/// The ring is summed in two parts. Subtracting the hole would leave a bright target's rounding error.
Image ring_sum(const Image& image, const WindowedOptions& options, Threads threads) {
  const std::vector<float> whole(options.window, 1), inner(options.hole, 1);
  std::vector<float> outer = whole;
  std::fill_n(outer.begin() + (options.window - options.hole) / 2, options.hole, 0);
  Image sum = window_sum(image, outer, whole, threads);
  const Image sides = window_sum(image, inner, outer, threads);
  for (Index i = 0; i < sum.size(); ++i) sum[i] += sides[i];
  return sum;
}

/// A power of two near the typical magnitude, in whose units the squares neither overflow nor vanish.
float typical_size(const Image& statistic) {
  std::int64_t exponents = 0, count = 0;
  for (const float value : statistic) {
    const int exponent = std::bit_cast<std::int32_t>(value) >> 23 & 255;
    const bool normal = exponent > 0 && exponent < 255;
    exponents += normal ? exponent - 127 : 0;
    count += normal;
  }
  return std::ldexp(1.0F, count > 0 ? exponents / count : 0);
}

struct Ring {
  Image deviation;  ///< infinite at ignored pixels, and where the ring is empty
  Image count;
};

Ring measure_ring(const Image& statistic, const WindowedOptions& options, float floor, Threads threads) {
  Image squares(statistic.shape()), present(statistic.shape());
  const float unit = typical_size(statistic), gain = 1 / unit;
  for (Index i = 0; i < statistic.size(); ++i) {
    const bool finite = std::isfinite(statistic[i]);
    const float value = gain * statistic[i];
    present[i] = finite;
    squares[i] = finite ? std::min(value * value, 1e34F) : 0;
  }
  Ring ring{ring_sum(squares, options, threads), ring_sum(present, options, threads)};
  for (Index i = 0; i < statistic.size(); ++i) {
    // A pixel in a flat ring stands out, but by a finite amount; a flat pixel there does not.
    const float least = std::max(floor, 1e-6F * std::abs(statistic[i]));
    const float deviation = std::max(unit * std::sqrt(ring.deviation[i] / ring.count[i]), least);
    ring.deviation[i] = present[i] > 0 && ring.count[i] > 0 && deviation > 0 ? deviation : kNormal;
  }
  return ring;
}

/// Empty if too few pixels vary by more than the floor.
std::vector<double> tail_quantiles(const Image& statistic, const Image& deviation, float floor) {
  std::vector<float> sizes;
  sizes.reserve(statistic.size());
  for (Index i = 0; i < statistic.size(); ++i) {
    const float size = std::abs(statistic[i]) / deviation[i];
    if (size > 0 && deviation[i] > floor) sizes.push_back(size);
  }
  std::vector<double> quantiles;
  if (std::ssize(sizes) < kMinFitted) return quantiles;
  auto from = sizes.begin();
  for (const double tail : kTails) {
    const auto place = sizes.begin() + static_cast<Index>((1 - 2 * tail) * std::ssize(sizes));
    std::nth_element(std::exchange(from, place), place, sizes.end());
    quantiles.push_back(*place);
  }
  return quantiles;
}

/// The degrees of freedom, from 2 to 1000, at which Student's two quantiles have this ratio.
double degrees_for(double ratio) {
  double low = 2, high = 1000;
  for (int i = 0; i < 24; ++i) {
    const double middle = std::sqrt(low * high);
    (upper_quantile(kTails[1], middle) > ratio * upper_quantile(kTails[0], middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

Windowed::Windowed(Options options) : Resumable(std::move(options)) {
  require_within(options_.window, 3, 101, "window");
  require_within(options_.hole, 1, options_.window - 2, "hole");
  require(options_.window % 2 == 1 && options_.hole % 2 == 1, "window and hole must be odd");
  require_memory(options_.memory);
}

void Windowed::fill(Decision& decision, const Image& statistic, double floor, Threads threads) {
  Ring ring = measure_ring(statistic, options_, floor, threads);
  std::vector<double>& known = options_.quantiles;
  if (options_.tail == Tail::fitted) {
    std::vector<double> now = tail_quantiles(statistic, ring.deviation, floor);
    for (std::size_t i = 0; i < std::min(now.size(), known.size()); ++i)
      now[i] = std::lerp(now[i], known[i], options_.memory);
    if (!now.empty()) known = std::move(now);
  }
  if (known.size() == kTails.size()) {
    const double degrees = degrees_for(known[1] / known[0]);
    const float factor =
        known[1] * upper_quantile(decision.pfa, degrees) / upper_quantile(kTails[1], degrees);
    std::ranges::transform(ring.deviation, decision.level.begin(),
                           [=](float scale) { return factor * scale; });
    std::ranges::fill(decision.degrees, degrees);
    return;
  }
  std::vector<float> factors(options_.window * options_.window);  // by count, worked out when first met
  for (Index i = 0; i < statistic.size(); ++i) {
    const int count = std::max(static_cast<int>(ring.count[i]), 1);
    if (factors[count] == 0) factors[count] = upper_quantile(decision.pfa, count);
    decision.level[i] = factors[count] * ring.deviation[i];
    decision.degrees[i] = count;
  }
}

}  // namespace dimtarget::thresholds
