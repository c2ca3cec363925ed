#include "track/tracker.hpp"

#include <algorithm>
#include <functional>
#include <numbers>

#include "image/disc_index.hpp"
#include "track/assignment.hpp"

namespace dimtarget {

Dynamics Tracker::usual_dynamics() const {
  Dynamics usual;
  double count = 4;  // the defaults count as a few tracks
  for (const Follower& follower : followers_) {
    if (!follower.is_established()) continue;
    count += 1;
    for (const auto field : {&Dynamics::log_process_noise, &Dynamics::log_step, &Dynamics::steadiness}) {
      usual.*field += (follower.dynamics().*field - usual.*field) / count;
    }
  }
  return usual;
}

std::vector<Detection> Tracker::link(std::vector<Detection>& rows, const Motion& motion, double elapsed,
                                     Index pixels, double least_to_confirm) {
  // Where rows come and go all the time, one that is far from a track is more likely new.
  const double cost_of_new = std::clamp(-std::log(2 * std::numbers::pi * births_ / pixels + 1e-9), 4.0, 10.0);
  const bool starting = followers_.empty();
  const std::int64_t first_new = next_id_;
  std::erase_if(followers_, std::mem_fn(&Follower::is_lost));
  DiscIndex gates;
  for (Follower& follower : followers_) {
    follower.advance(motion, elapsed);
    gates.add(follower.expected().real(), follower.expected().imag(), follower.reach(cost_of_new));
  }
  std::vector<std::vector<Offer>> offers(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    gates.for_each_at(rows[i].row, rows[i].col, [&](Index f) {
      if (const double cost = followers_[f].cost(rows[i], cost_of_new); cost < 0)
        offers[i].push_back({f, cost});
    });
  }
  const auto chosen = assign(offers, std::ssize(followers_));
  std::vector<bool> seen(followers_.size());
  for (const auto& follower : chosen) {
    if (follower) seen[*follower] = true;
  }

  const Dynamics usual = usual_dynamics();
  std::vector<Detection> kept, moving;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Detection& row = rows[i];
    const std::optional<Index> choice = chosen[i];
    if (!choice) {
      row.track = next_id_++;
      followers_.emplace_back(row, usual).label(row, least_to_confirm);
      kept.push_back(row);
      continue;
    }
    const bool shared = std::ranges::any_of(offers[i], [&](const Offer& offer) {
      const Follower& other = followers_[offer.to];
      return !seen[offer.to] && other.is_established() &&
             std::abs(other.expected() - Point(row.row, row.col)) < 1 + row.size;
    });
    Follower& follower = followers_[*choice];
    row.track = follower.id();
    follower.observe(row, shared);
    follower.label(row, least_to_confirm);
    if (follower.is_stationary()) row.flags |= kStationary;
    if (follower.speed() > 0.3) moving.push_back(row);
    if (!follower.is_defect()) kept.push_back(row);
  }
  if (!starting) births_ += 0.3 * (next_id_ - first_new - births_);
  rows = std::move(kept);
  return moving;
}

std::vector<Track> Tracker::describe(double period) const {
  std::vector<Track> tracks;
  for (const Follower& follower : followers_) {
    if (!follower.is_lost() && !follower.is_defect()) tracks.push_back(follower.describe(period));
  }
  return tracks;
}

}  // namespace dimtarget
