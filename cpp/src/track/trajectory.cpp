#include "track/trajectory.hpp"

#include <algorithm>
#include <cmath>

namespace dimtarget {
namespace {

constexpr double kFreedom = 4;  // of the Student law
constexpr double kFarthest = 128;
constexpr double kSpeedVariance = 20;  // of a new track's velocity about 0
constexpr double kFirstJump = 30;      // the deviation of a jump, in pixels, while the speed is unknown
constexpr double kStraightNoise = 1e-5;
constexpr int kFormerFrames = 45;

/// The middle of a large object wanders as its outline changes.
double variance_of(const Detection& row) {
  return row.position_error * row.position_error + 0.01 +
         std::pow(0.06 * std::max(std::max(row.size, row.length) - 4, 0.0), 2);
}

/// Moves the log of a variance so that errors of `squared` deviations come to average 2.
void adapt(double& log_variance, double squared, double rate) {
  log_variance = std::clamp(log_variance + rate * (std::min(squared / 2, 6.0) - 1), -7.0, 4.0);
}

}  // namespace

double Trajectory::Guess::squared_distance(const Detection& row) const {
  return (std::norm(position_of(row) - position) + (row.plane - plane) * (row.plane - plane)) /
         (variance + variance_of(row));
}

double Trajectory::Guess::cost(const Detection& row) const {
  return (kFreedom / 2 + 1) * std::log1p(squared_distance(row) / kFreedom) +
         std::log(variance + variance_of(row)) + prior;
}

double Trajectory::Guess::reach(double most) const {
  const double spread = variance + 0.25, spare = std::max(most - prior - std::log(spread), 0.0);
  return std::fmin(std::sqrt(kFreedom * spread * std::expm1(spare / (kFreedom / 2 + 1))), kFarthest);
}

Trajectory::Trajectory(const Detection& first, const Dynamics& dynamics)
    : dynamics_(dynamics),
      across_{position_of(first), 0, variance_of(first), 0, kSpeedVariance},
      depth_(across_),
      straight_(across_),
      last_seen_(position_of(first)),
      anchor_(last_seen_),
      last_plane_(first.plane) {
  depth_.position = first.plane;
}

void Trajectory::advance(const Motion& motion, const Lapse& lapse) {
  const double noise = std::exp(dynamics_.log_process_noise);
  across_.predict(motion, lapse, noise, noise);
  straight_.predict(motion, lapse, kStraightNoise, kStraightNoise);
  depth_.predict({}, lapse, noise, noise);
  if (former_ && ++former_->age > kFormerFrames) former_.reset();
  if (former_) former_->state.predict(motion, lapse, former_->process_noise, former_->process_noise);
  pan_ += motion(last_seen_) - last_seen_;
  last_seen_ = motion(last_seen_);
  anchor_ = motion(anchor_);
  last_step_ *= motion.factor * lapse.stretch;
  for (Point& lead : leads_) lead *= motion.factor * lapse.stretch;
  unseen_ = unseen_ / lapse.stretch + lapse.periods;
  last_lapse_ = lapse.periods;
}

Trajectory::Guess Trajectory::steady() const {
  return {Course::usual, across_.position, depth_.position.real(), across_.position_variance};
}

Trajectory::Guess Trajectory::walk() const {
  return {Course::usual, last_seen_, last_plane_, std::exp(dynamics_.log_step) * unseen_};
}

std::vector<Trajectory::Guess> Trajectory::guesses() const {
  std::vector<Guess> all{usual()};
  const double plane = all[0].plane;
  if (former_)
    all.push_back({Course::former, former_->state.position, plane, former_->state.position_variance, 2});
  if (unseen_ > 2.5 * last_lapse_) return all;
  const auto onward = [&](Course course, Point step, double share, double prior) {
    const double variance = std::norm(share * step * unseen_) + 0.1;
    all.push_back({course, last_seen_ + step * unseen_, plane, variance, prior});
  };
  if (std::abs(last_step_) > 2) onward(Course::turn, last_step_, 0.25, 2);
  for (const Point lead : leads_) onward(Course::lead, lead, 0.05, 2 + std::log(leads_.size()));
  const double jump = count_ < 3 ? kFirstJump : 10 + std::abs(last_step_);
  all.push_back({Course::jump, last_seen_, plane, jump * jump, count_ < 3 ? 2.5 : 5});
  return all;
}

void Trajectory::learn_dynamics(const Detection& row) {
  const double rate = std::max(1.0 / (count_ + 1), 0.15), surprise = steady().squared_distance(row);
  if (!former_ && surprise > 12 && dynamics_.steadiness > 2 && std::abs(velocity()) > 0.5)
    former_ = Former{across_, std::exp(dynamics_.log_process_noise)};
  adapt(dynamics_.log_step, walk().squared_distance(row), rate);
  if (count_ < 2) return;
  adapt(dynamics_.log_process_noise, surprise, 2 * rate);
  dynamics_.steadiness = 0.9 * dynamics_.steadiness + walk().cost(row) - steady().cost(row);
}

void Trajectory::observe(const Detection& row, Course course, bool crowded) {
  const Point position = position_of(row);
  const double variance = variance_of(row) + (crowded ? 1 : 0);
  last_step_ = (position - last_seen_) / unseen_;
  if (course == Course::former && former_) {
    across_ = former_->state;
    last_step_ = across_.velocity;
    dynamics_.steadiness = std::max(dynamics_.steadiness, 2.0);
    former_.reset();
  } else if (!crowded) {
    learn_dynamics(row);
  }
  if (course == Course::usual || course == Course::former) {
    across_.observe(position, variance);
  } else if (course == Course::jump && count_ >= 3) {  // more often the camera's than the target's
    across_ = {position, across_.velocity, variance, 0, across_.velocity_variance};
  } else {
    const double span = std::max(unseen_, 0.1);
    across_ = {position, last_step_, variance, variance / span, 2 * variance / (span * span)};
    dynamics_.steadiness = std::max(dynamics_.steadiness, 0.0);
  }
  straight_.observe(position, variance);
  if (std::abs(straight_.position - across_.position) > 0.5 + 2 * std::sqrt(variance)) straight_ = across_;
  depth_.observe(row.plane, variance);
  rows_at_anchor_ = std::min(rows_at_anchor_ + 1, kRowsAtRest);
  if (std::abs(position - anchor_) > 0.5 + 4 * std::sqrt(variance)) anchor_ = position, rows_at_anchor_ = 0;
  last_seen_ = position;
  last_plane_ = row.plane;
  unseen_ = 0;
  leads_.clear();
  ++count_;
}

void Trajectory::shift(Point by) {
  last_seen_ = usual().position + by;
  straight_.position += by;
  straight_.velocity += 0.05 * by;
  across_.position = straight_.position, across_.velocity = straight_.velocity;
  unseen_ = dynamics_.steadiness >= 0 ? 0 : unseen_;  // a walker's place in the blend grows ever less certain
}

bool Trajectory::is_moving() const { return rows_at_anchor_ < kRowsAtRest; }

void Trajectory::add_lead(Point earlier) { leads_.push_back((last_seen_ - earlier) / last_lapse_); }

void Trajectory::archive(model::Archive& archive) {
  archive(dynamics_.log_process_noise, dynamics_.log_step, dynamics_.steadiness, across_, depth_, straight_,
          former_, last_seen_, last_step_, pan_, leads_, anchor_, rows_at_anchor_, last_plane_, unseen_,
          last_lapse_, count_);
}

}  // namespace dimtarget
