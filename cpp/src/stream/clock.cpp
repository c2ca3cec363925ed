#include "stream/clock.hpp"

#include <algorithm>
#include <numeric>

#include "image/order.hpp"

namespace dimtarget {
namespace {

constexpr std::size_t kStepsKept = 256;
constexpr double kMostDoubt = 3;  // so that one clear track can overrule what the past has taught

/// A lone pause is left out, if the other steps then average nearer to the usual one. After a stall they do
/// not, as the frames that were held up make good the time.
double mean_step(const std::deque<double>& steps) {
  const double total = std::accumulate(steps.begin(), steps.end(), 0.0), longest = std::ranges::max(steps);
  const double mean = total / steps.size();
  if (steps.size() < 16 || longest < 4 * mean) return mean;
  std::vector<double> sorted(steps.begin(), steps.end());
  const double usual = quantile(sorted, 0.5), without = (total - longest) / (steps.size() - 1);
  return std::abs(without - usual) < 0.5 * std::abs(mean - usual) && without > 0 ? without : mean;
}

}  // namespace

void Clock::check(std::optional<double> time) const {
  require(frames_ == 0 || time.has_value() == last_.has_value(), "give a time for every frame or for none");
  require(!time || std::abs(*time) < 1e300, "time must be finite");
  require(!time || !last_ || *time >= *last_, "time must not go back, as it does from ", last_.value_or(0),
          " to ", time.value_or(0));
}

void Clock::tick(std::optional<double> time) {
  Lapse& stamped = readings_[kByStamps].lapse;
  stamped = stamped.then(time && last_ ? by_stamps(*time - *last_) : Lapse{});
  readings_[kByFrames].lapse.periods += 1;
  readings_[kByNewFrames].lapse.periods = 1;
  last_ = time;
  ++frames_;
}

Lapse Clock::by_stamps(double step) {
  steps_.push_back(step);
  if (steps_.size() > kStepsKept) steps_.pop_front();
  const double mean = mean_step(steps_);
  if (!(mean > 0)) return {};
  const Lapse lapse{std::clamp(step / mean, 1e-3, 1e6), std::clamp(mean / period_.value_or(mean), 1e-3, 1e3)};
  period_ = mean;
  // Few cameras take frames ten times as fast as usual, but many hand them over so.
  if (lapse.periods < 0.1 || lapse.stretch > 10) readings_[kByStamps].cost += 1.5;
  const bool even = std::abs(lapse.periods - 1) < 0.01 && std::abs(lapse.stretch - 1) < 1e-3;
  return even ? Lapse{} : lapse;
}

Lapse Clock::likeliest() const { return std::ranges::min(readings_, {}, &TimeReading::cost).lapse; }

void Clock::settle(std::span<const double> misfits) {
  for (int i = 0; i < kBases; ++i) readings_[i] = {{0}, readings_[i].cost + misfits[i]};
  const double least = std::ranges::min(readings_, {}, &TimeReading::cost).cost;
  for (TimeReading& reading : readings_) reading.cost = std::min(reading.cost - least, kMostDoubt);
}

void Clock::archive(model::Archive& archive) {
  archive.up_to(1e18, frames_);
  archive(last_, period_, steps_);
  for (auto& [lapse, cost] : readings_) archive(lapse, cost);
}

}  // namespace dimtarget
