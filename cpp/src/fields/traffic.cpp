#include "fields/traffic.hpp"

#include <numbers>

#include "fields/checks.hpp"
#include "fields/landscape.hpp"

namespace dimtarget::fields {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kSwayRho = 0.85;
constexpr double kMaxDistance = 1e9;
constexpr int kMaxRandomTargets = 1'000'000;

Point sum(Point a, Point b) { return {a[0] + b[0], a[1] + b[1]}; }

template <class Traveller>
void check_course(const Traveller& traveller) {
  require_within(traveller.speed, 0, kMaxDistance, "speed");
  for (const double x : traveller.position.value_or(Point{})) {
    require_within(x, -kMaxDistance, kMaxDistance, "position");
  }
  for (const double x : traveller.velocity.value_or(Point{})) {
    require_within(x, -kMaxDistance, kMaxDistance, "velocity");
  }
}

void check(const Target& target) {
  check_course(target);
  require_finite(target.amplitude, "amplitude");
  require_within(target.size, 0.5, 1000, "size");
  require_within(target.flicker, 0, 1, "flicker");
  require_within(target.period, 1, kMaxDistance, "period");
  require_within(target.wander, 0, kMaxDistance, "wander");
  require_within(target.sway, 0, kMaxDistance, "sway");
}

/// Member i's place as (ahead, aside), in spacings. A flock fills a disc as a sunflower's seeds do.
Point slot(Formation formation, Index i, Index count) {
  if (formation == Formation::line) return {0, i - (count - 1) / 2.0};
  const Index rank = (i + 1) / 2;
  if (formation == Formation::wedge) return {0.2 * count - 0.8 * rank, (i % 2 ? 0.6 : -0.6) * rank};
  const double radius = 0.62 * std::sqrt(i + 0.5), angle = kTurn * i / std::numbers::phi;
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

}  // namespace

Point Traffic::Mover::position() const { return sum(path, {target.sway * sway[0], target.sway * sway[1]}); }

double Traffic::Mover::amplitude(Index frame) const {
  return target.amplitude * (1 + target.flicker * std::sin(phase + kTurn * frame / target.period));
}

bool Traffic::Mover::present(Index frame) const {
  return frame >= target.first_frame && frame <= target.last_frame.value_or(frame);
}

Traffic::Traffic(Index rows, Index cols, const SceneOptions& options)
    : extent_{rows - 1.0, cols - 1.0}, draws_({options.seed, kTraffic}) {
  require_within(options.random_targets, 0, kMaxRandomTargets, "the number of targets");
  std::vector<Target> lone = options.targets;
  lone.resize(lone.size() + options.random_targets);
  for (const Target& target : lone) {
    const Point position = target.position ? *target.position : free_place(0.08);
    add(target, -1, position, target.velocity ? *target.velocity : heading(target.speed));
  }
  for (Index i = 0; i < std::ssize(options.groups); ++i) add(options.groups[i], i);
}

void Traffic::add(const Target& target, Index group, Point position, Point velocity) {
  check(target);
  Mover mover{target, group, position, velocity, {}, {}, draws_.uniform(0, kTurn)};
  for (const int axis : {0, 1}) {  // the stationary state of the two stages
    mover.push[axis] = draws_.normal();
    mover.sway[axis] = (mover.push[axis] + kSwayRho * draws_.normal()) / std::hypot(1, kSwayRho);
  }
  movers_.push_back(mover);
}

void Traffic::add(const Group& group, Index number) {
  check_course(group);
  require_within(group.spacing, 0, kMaxDistance, "spacing");
  const Point centre = group.position ? *group.position : free_place(0.3);
  const Point velocity = group.velocity ? *group.velocity : heading(group.speed);
  const double angle = std::atan2(velocity[0], velocity[1]);
  const double down = group.spacing * std::sin(angle), across = group.spacing * std::cos(angle);
  const Index count = std::ssize(group.members);
  for (Index i = 0; i < count; ++i) {
    Point place = slot(group.formation, i, count);
    if (group.formation == Formation::flock) {
      for (double& x : place) x += draws_.uniform(-0.15, 0.15);
    }
    const Point offset{place[0] * down + place[1] * across, place[0] * across - place[1] * down};
    const Target& member = group.members[i];
    add(member, number, sum(centre, member.position.value_or(offset)),
        sum(velocity, member.velocity.value_or(Point{})));
  }
}

/// Of a few random places, the farthest from the latest targets.
Point Traffic::free_place(double border) {
  Point best{};
  double widest = -1;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Point place{extent_[0] * draws_.uniform(border, 1 - border),
                      extent_[1] * draws_.uniform(border, 1 - border)};
    double gap = kMaxMagnitude;
    for (Index i = std::max<Index>(std::ssize(movers_) - 500, 0); i < std::ssize(movers_); ++i) {
      const double down = place[0] - movers_[i].path[0], across = place[1] - movers_[i].path[1];
      gap = std::min(gap, down * down + across * across);
    }
    if (gap > widest) {
      widest = gap;
      best = place;
    }
  }
  return best;
}

Point Traffic::heading(double speed) {
  const double angle = draws_.uniform(0, kTurn);
  return {speed * std::sin(angle), speed * std::cos(angle)};
}

void Traffic::advance() {
  const double loss = 1 - kSwayRho * kSwayRho;
  for (Mover& mover : movers_) {
    for (const int axis : {0, 1}) {
      mover.path[axis] += mover.velocity[axis] + mover.target.wander * draws_.normal();
      mover.push[axis] = kSwayRho * mover.push[axis] + std::sqrt(loss) * draws_.normal();
      mover.sway[axis] = kSwayRho * mover.sway[axis] + loss / std::hypot(1, kSwayRho) * mover.push[axis];
    }
  }
}

}  // namespace dimtarget::fields
