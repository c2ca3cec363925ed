#include "track/follower.hpp"

#include <algorithm>
#include <cmath>

namespace dimtarget {
namespace {

// The frames that a track waits for its next row. A beacon flashes about once a second.
constexpr double kPatienceIfFaint = 15, kPatienceIfClear = 60;
constexpr int kLongestBlend = 120;

}  // namespace

Follower::Follower(const Detection& first, const Dynamics& dynamics, std::int64_t serial)
    : trajectory(first, dynamics),
      serial(serial),
      amplitude(first.amplitude),
      flux(first.flux),
      size(first.size),
      least_size(first.size),
      most_size(first.size) {}

double Follower::unlikeness(const Detection& row) const {
  const double ratio = row.amplitude / amplitude;
  if (!(ratio > 0)) return HUGE_VAL;
  const auto mismatch = [](double factor) { return 1.5 * std::log1p(2 * std::pow(std::log(factor), 2)); };
  return std::min(mismatch(ratio) + mismatch(row.size / size) / 2, 6.0);
}

void Follower::learn_look(const Detection& row) {
  amplitude += 0.3 * (row.amplitude - amplitude);
  flux += 0.3 * (row.flux - flux);
  size += 0.3 * (row.size - size);
  least_size = is_established() ? std::min(least_size, size) : size;
  most_size = is_established() ? std::max(most_size, size) : size;
}

bool Follower::is_lost() const {
  const double patience =
      is_clear() ? kPatienceIfClear : std::min(2.0 * evidence.traits().rows, kPatienceIfFaint);
  return missed - blended > patience || missed > kLongestBlend;
}

void Follower::give_up() { missed = kLongestBlend + 1; }

Track Follower::describe(double period) const {
  Track track = record;
  const Trajectory::Guess now = trajectory.usual();
  track.plane = now.plane, track.row = now.position.real(), track.col = now.position.imag();
  track.plane_velocity = trajectory.plane_velocity() / period;
  track.row_velocity = trajectory.velocity().real() / period;
  track.col_velocity = trajectory.velocity().imag() / period;
  return track;
}

void Follower::archive(model::Archive& archive) {
  archive(trajectory, evidence, record, serial, amplitude, flux);
  archive.up_to(1e4, size, least_size, most_size, missed, blended);
}

}  // namespace dimtarget
