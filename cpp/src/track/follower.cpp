#include "track/follower.hpp"

#include <algorithm>
#include <cmath>

namespace dimtarget {
namespace {

constexpr double kFreedom = 4;  // of the Student law of prediction errors, whose tails allow for sudden turns
constexpr double kFarthest = 48;
constexpr double kLongestGap = 15;
constexpr double kSpeedVariance = 20;  // of a new track's velocity about 0

Point position_of(const Detection& row) { return {row.row, row.col}; }

double variance_of(const Detection& row) { return row.position_error * row.position_error + 0.01; }

/// Moves the log of a variance so that errors of `squared` deviations come to average 2.
void adapt(double& log_variance, double squared, double rate) {
  log_variance = std::clamp(log_variance + rate * (std::min(squared / 2, 6.0) - 1), -7.0, 4.0);
}

}  // namespace

double Follower::Guess::squared_distance(const Detection& row) const {
  return (std::norm(position_of(row) - position) + std::pow(row.plane - plane, 2)) /
         (variance + variance_of(row));
}

double Follower::Guess::cost(const Detection& row) const {
  return (kFreedom / 2 + 1) * std::log1p(squared_distance(row) / kFreedom) +
         std::log(variance + variance_of(row));
}

Follower::Follower(const Detection& first, const Dynamics& dynamics)
    : dynamics_(dynamics),
      across_{position_of(first), 0, variance_of(first), 0, kSpeedVariance},
      depth_(across_),
      last_seen_(position_of(first)),
      amplitude_(first.amplitude),
      position_error_(first.position_error),
      anchor_(last_seen_),
      anchor_in_scene_(last_seen_) {
  depth_.position = first.plane;
  dimtarget::record(record_, first);
}

void Follower::advance(const Motion& motion, double elapsed) {
  const double velocity_noise = std::exp(dynamics_.log_process_noise);
  across_.predict(motion, elapsed, velocity_noise, velocity_noise);
  depth_.predict({}, elapsed, velocity_noise, velocity_noise);
  pan_ += motion(last_seen_) - last_seen_;
  last_seen_ = motion(last_seen_);
  anchor_in_scene_ = motion(anchor_in_scene_);
  unseen_ += elapsed;
}

Follower::Guess Follower::steady_guess() const {
  return {across_.position, depth_.position.real(), across_.position_variance};
}

Follower::Guess Follower::walk_guess() const {
  return {last_seen_, record_.plane, std::exp(dynamics_.log_step) * unseen_};
}

Point Follower::expected() const { return guess().position; }

double Follower::reach(double cost_of_new) const {
  const double variance = guess().variance + 0.25;
  const double spare = std::max(cost_of_new - std::log(variance), 0.0);
  return std::min(std::sqrt(kFreedom * variance * std::expm1(spare / (kFreedom / 2 + 1))), kFarthest);
}

double Follower::cost(const Detection& row, double cost_of_new) const {
  const double ratio = row.amplitude / amplitude_;
  if (!(ratio > 0)) return 0;
  const double unlike = std::min(2 * std::pow(std::log(ratio), 2), 2.0);
  const double cost = guess().cost(row) + unlike + 0.7 * std::log(std::max(unseen_, 1.0)) - cost_of_new;
  return is_established() ? cost : std::min(cost + 2, 0.2 * cost);  // a young track yields to an older one
}

void Follower::observe(const Detection& row, bool shared) {
  const Point position = position_of(row);
  if (!shared) {
    const double rate = std::max(1.0 / (record_.count + 1), 0.15);
    adapt(dynamics_.log_step, walk_guess().squared_distance(row), rate);
    if (record_.count > 1) {
      adapt(dynamics_.log_process_noise, steady_guess().squared_distance(row), 2 * rate);
      dynamics_.steadiness = 0.9 * dynamics_.steadiness + walk_guess().cost(row) - steady_guess().cost(row);
    }
    amplitude_ += 0.3 * (row.amplitude - amplitude_);
  }
  const double variance = variance_of(row) + (shared ? 2 : 0);
  across_.observe(position, variance);
  depth_.observe(row.plane, variance);

  if (std::abs(position - anchor_) < 0.15 + 4 * std::min(row.position_error, 0.2) &&
      std::abs(row.plane - record_.plane) < 0.5) {
    ++frames_fixed_;
  } else {
    frames_fixed_ = 0;
    anchor_ = anchor_in_scene_ = position;
  }
  last_seen_ = position;
  position_error_ = row.position_error;
  unseen_ = 0;
  dimtarget::record(record_, row);
}

void Follower::label(Detection& row, double least_to_confirm) {
  row.pan_row = pan_.real(), row.pan_col = pan_.imag();
  row.track_score = record_.track_score = record_.score;
  record_.confirmed |= row.track_score >= least_to_confirm;
  if (record_.confirmed) row.flags |= kConfirmed;
}

bool Follower::is_lost() const { return unseen_ > std::min(2.0 * record_.count, kLongestGap); }

bool Follower::is_defect() const {
  return frames_fixed_ >= 8 && std::abs(anchor_in_scene_ - anchor_) > 5 && position_error_ < 0.15;
}

Track Follower::describe(double period) const {
  Track track = record_;
  const Guess now = guess();
  track.plane = now.plane, track.row = now.position.real(), track.col = now.position.imag();
  track.plane_velocity = depth_.velocity.real() / period;
  track.row_velocity = across_.velocity.real() / period;
  track.col_velocity = across_.velocity.imag() / period;
  return track;
}

}  // namespace dimtarget
