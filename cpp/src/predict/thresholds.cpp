#include <numbers>

#include "dimtarget/threshold.hpp"
#include "fields/distributions.hpp"
#include "fields/moments.hpp"
#include "predict/adaptive_checks.hpp"

namespace dimtarget {

using namespace fields;

double Decision::score(double value, Index row, Index col) const {
  require(row >= 0 && row < level.rows() && col >= 0 && col < level.cols(), "(", row, ", ", col,
          ") is outside the frame");
  return thresholds::score(value, level(row, col), degrees(row, col), pfa);
}

Decision Threshold::decide(const Image& statistic, double pfa, double floor, Threads threads) {
  require(statistic.shape().size() == 2 && !statistic.empty(), "the statistic must be 2-D and not empty");
  require(pfa >= 1e-30 && pfa < 0.5, "pfa must be from 1e-30 to below 0.5, not ", pfa);
  require_non_negative(floor, "floor");
  Decision decision{Image(statistic.shape(), kNormal), Image(statistic.shape(), kNormal), pfa};
  fill(decision, statistic, floor, threads);
  return decision;
}

namespace thresholds {
namespace {

constexpr double kNormalMedianMagnitude = 0.6744897502;

/// Zeros are flat parts of the frame. They hold no noise, and would pull a level down to nothing.
bool teaches(float value) { return std::isfinite(value) && value != 0; }

/// 0 if no pixel teaches.
double deviation_of(const Image& statistic, bool robust) {
  std::vector<float> sizes;
  sizes.reserve(statistic.size());
  for (const float value : statistic) {
    if (teaches(value)) sizes.push_back(std::abs(value));
  }
  if (!robust || sizes.empty()) return std::sqrt(mean_square(sizes));
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle / kNormalMedianMagnitude;
}

/// Settles a loop's unit on the first frame that has one. Returns it, or 0 until then.
double settle(std::optional<double>& unit, const Image& statistic, double floor) {
  if (unit) return *unit;
  const double deviation = std::max(deviation_of(statistic, true), floor);
  if (deviation > 0) unit = deviation;
  return deviation;
}

}  // namespace

double score(double value, double level, double degrees, double pfa) {
  if (!std::isfinite(value) || !std::isfinite(level)) return 0;
  if (level <= 0) return value >= level ? -std::log10(pfa) : 0;  // a loop that has lost its lock
  return -log_tail(upper_quantile(pfa, degrees) * value / level, degrees) / std::numbers::ln10;
}

Gaussian::Gaussian(Options options) : Resumable(options) {
  require_positive(options.deviation.value_or(1), "deviation");
  require_memory(options.memory);
}

void Gaussian::fill(Decision& decision, const Image& statistic, double floor, Threads /*threads*/) {
  Options& o = options_;
  if (const double now = o.deviation ? 0 : deviation_of(statistic, o.robust); now > 0) {
    o.measured = std::lerp(now, o.measured, o.measured > 0 ? o.memory : 0);
  }
  const float level = upper_quantile(decision.pfa) * std::max(o.deviation.value_or(o.measured), floor);
  for (Index i = 0; i < statistic.size(); ++i) {
    if (level > 0 && std::isfinite(statistic[i])) decision.level[i] = level;
  }
}

OneLoop::OneLoop(Options options) : Resumable(options) {
  require_positive(options.step, "step");
  require_positive(options.unit.value_or(1), "unit");
  require_finite(options.level.value_or(0), "level");
}

void OneLoop::fill(Decision& decision, const Image& statistic, double floor, Threads /*threads*/) {
  const double unit = settle(options_.unit, statistic, floor);
  if (unit == 0) return;
  const double step = options_.step * unit, pfa = decision.pfa;
  const double quantile = upper_quantile(pfa), lowest = floor > 0 ? quantile * floor : -kNormal;
  double level = options_.level.value_or(quantile) * unit;
  for (Index i = 0; i < statistic.size(); ++i) {
    if (!teaches(statistic[i])) continue;
    decision.level[i] = std::max(level, lowest);
    if (statistic[i] >= level) [[unlikely]]
      level += step;
    level -= step * pfa;
  }
  options_.level = level / unit;
}

TwoLoop::TwoLoop(Options options) : Resumable(options) {
  require_positive(options.step, "step");
  require_positive(options.median_step, "median_step");
  require_positive(options.unit.value_or(1), "unit");
  require_finite(options.median.value_or(0), "median");
  require_finite(options.factor.value_or(0), "factor");
}

void TwoLoop::fill(Decision& decision, const Image& statistic, double floor, Threads /*threads*/) {
  Options& o = options_;
  const double unit = settle(o.unit, statistic, floor);
  if (unit == 0) return;
  const double half_step = o.median_step * unit / 2, pfa = decision.pfa;
  const double lowest = o.magnitude ? std::max(half_step, kNormalMedianMagnitude * floor) : -kNormal;
  double median = o.median.value_or(kNormalMedianMagnitude) * unit;
  double factor = o.factor.value_or(upper_quantile(pfa) / kNormalMedianMagnitude);
  for (Index i = 0; i < statistic.size(); ++i) {
    const float value = statistic[i];
    if (!teaches(value)) continue;
    decision.level[i] = factor * median;
    if (value >= factor * median) [[unlikely]]
      factor += o.step;
    factor -= o.step * pfa;
    median =
        std::max(median + std::copysign(half_step, (o.magnitude ? std::abs(value) : value) - median), lowest);
  }
  o.median = median / unit;
  o.factor = factor;
}

}  // namespace thresholds
}  // namespace dimtarget
