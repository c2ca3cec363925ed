#include "track/evidence.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace dimtarget {
namespace {

constexpr float kMemory = 16;               // rows
constexpr double kRowsPerFalseTrack = 1.3;  // in noise, where a false path gives a few
constexpr double kLongestTravel = 24;

float log_of(double value) { return static_cast<float>(std::log(std::clamp(value, 1e-3, 1e6))); }

}  // namespace

void Evidence::add(const Sighting& sighting, const Link& link) {
  const Detection& row = sighting.row;
  TrackTraits& t = traits_;
  const bool first = t.rows == 0;
  t.rows = std::min(t.rows + 1, 2 * kMemory);
  // Steps and changes begin with the second row.
  const float rate = 1 / std::min(t.rows, kMemory),
              later_rate = first ? 0 : 1 / std::min(t.rows - 1, kMemory);
  const auto mean = [&](float& field, double value) { field += rate * (value - field); };
  const auto mean_change = [&](float& field, double value) { field += later_rate * (value - field); };

  if (first) origin_ = position_of(row), amplitude_ = row.amplitude, t.seen = 1;
  t.seen = std::lerp(t.seen * std::pow(1 - rate, static_cast<float>(link.missed)), 1.0f, rate);
  t.score = std::min(row.score, 30.0);
  mean_change(t.score_spread, std::abs(t.score - t.mean_score));
  mean(t.mean_score, t.score);
  t.best_score = std::max(t.score, std::lerp(t.best_score, t.mean_score, 0.02f));
  for (int kind = 0; kind < kClues; ++kind) mean(t.mean_clues[kind], t.clues[kind] = sighting.scores[kind]);

  mean_change(t.size_spread, std::abs(log_of(row.size) - t.size));
  mean(t.size, log_of(row.size));
  mean_change(t.amplitude_spread, std::abs(log_of(row.amplitude / amplitude_)));
  amplitude_ += 0.3 * (row.amplitude - amplitude_);
  mean(t.relative_error, log_of(row.position_error / row.size));
  mean(t.elongation, row.width > 0 ? log_of(row.length / row.width) : 0);
  mean(t.over_near, log_of(sighting.over_near));
  mean(t.over_wide, log_of(sighting.over_wide));
  mean(t.over_far, log_of(sighting.over_far));
  mean(t.over_grain, log_of(sighting.over_grain));
  mean(t.attachment, sighting.attachment);
  mean(t.mean_novelty, t.novelty = sighting.novelty);

  const Point velocity = link.step / (link.missed + 1.0);
  if (t.rows > 2)
    mean_change(t.jerk, std::abs(velocity - velocity_) / (0.2 + std::abs(velocity + velocity_)));
  velocity_ = velocity;
  mean_change(t.speed, std::abs(velocity));
  mean_step_ += static_cast<double>(later_rate) * (velocity - mean_step_);
  t.straightness = t.rows > 2 ? std::abs(mean_step_) / (t.speed + 1e-3) : 0;
  travel_ += link.step;
  t.scene_travel = std::min(std::abs(travel_), kLongestTravel);
  t.sensor_travel = std::min(std::abs(position_of(row) - origin_), kLongestTravel);
  mean_change(t.link_cost, link.cost);

  mean(t.neighbours, std::min<Index>(link.neighbours, 8));
  t.to_border = std::min(sighting.to_border, 12.0f);
  mean(t.spikes, (row.flags & kSpike) != 0);
  mean(noise_share_, sighting.noise_share);
  gather(sighting, link);
}

// False rows are a Poisson process, with 10^-s of them to a pixel above the score s. A target's next row
// comes with probability 1/2, at the density f that the track predicts, and with scores that fall off 4 times
// more slowly from 4 on. The likelihood ratio of a row is then f 10^(s - (s - 4) / 4) / 8, and of a frame
// without one 1/2. The product of these ratios averages 1 along a false track, so it exceeds R at most once
// in R: its logarithm adds to the first row's score.
//
// That needs new noise in each row. A path has summed its frames already, and a peak that has stayed put, on
// the sensor or in the scene, may be the same bump again. Such rows can only start the sum afresh.
void Evidence::gather(const Sighting& sighting, const Link& link) {
  constexpr double kNewPlace = 1.5;
  const Point position = position_of(sighting.row);
  const bool moved =
      std::abs(position - counted_on_sensor_) > kNewPlace && std::abs(travel_ - counted_travel_) > kNewPlace;
  const auto& clues = sighting.scores;
  const bool has_clues =
      std::ranges::max(clues) > 0;  // an anomaly of the bands has none, nor a row of a volume
  const double score = has_clues ? std::max(clues[kPeakInChange], sighting.held ? 0 : clues[kPeakInFrame])
                                 : sighting.row.score;
  log_ratio_ -= std::log10(2) * link.missed;
  if (traits_.rows > 1 && moved && score > 4) {
    const double log_density = -link.cost / std::numbers::ln10 - std::log10(2 * std::numbers::pi);
    log_ratio_ += log_density + score - (score - 4) / 4 - std::log10(8);
  }
  if (traits_.rows == 1 || moved) counted_on_sensor_ = position, counted_travel_ = travel_;
  log_ratio_ = std::clamp(log_ratio_, std::min(sighting.row.score, 300.0), 300.0);
  in_noise_ = std::max(in_noise_, log_ratio_ + std::log10(kRowsPerFalseTrack));
}

void Evidence::archive(model::Archive& archive) {
  auto values = std::bit_cast<std::array<float, sizeof traits_ / sizeof(float)>>(traits_);
  archive(values, amplitude_, velocity_, travel_, origin_, mean_step_, log_ratio_, in_noise_,
          counted_on_sensor_, counted_travel_, noise_share_);
  traits_ = std::bit_cast<TrackTraits>(values);
}

}  // namespace dimtarget
