#include "track/parts.hpp"

#include "image/disc_index.hpp"
#include "track/blend.hpp"

namespace dimtarget {
namespace {

constexpr double kFastestGrowth = 0.08;  // in a frame

double reach_of(const Follower& body) { return 2 * body.size + 1; }

/// It comes near or draws away.
bool is_resizing(const Follower& body) {
  return body.size > 1.3 * body.least_size || body.most_size > 1.3 * body.size;
}

/// A large thing that stays as it is may well have small neighbours, as a galaxy has stars.
bool may_have_parts(const Follower& body) {
  return body.is_established() && body.is_clear() && (is_resizing(body) || body.trajectory.is_moving());
}

bool is_faint_beside(const Detection& row, const Detection& other) {
  return std::abs(row.amplitude) < 0.05 * std::abs(other.amplitude);
}

/// `own` is the track that the row would go to, if any.
bool is_part(const Detection& row, const Follower* own, const Detection& whole, const Follower& body) {
  const double distance = std::abs(position_of(row) - position_of(whole));
  if (distance > reach_of(body) || (row.size > 0.75 * whole.size && (own || !is_faint_beside(row, whole))))
    return false;
  if (std::abs(row.amplitude) > 4 * std::abs(whole.amplitude)) return false;  // a haze has no such parts
  if (!own || own->evidence.traits().rows < 3) return true;
  if (own->size > 0.75 * body.size) return false;
  const Point velocity = body.trajectory.velocity();
  return std::abs(own->trajectory.velocity() - velocity) <
         0.25 * std::abs(velocity) + is_resizing(body) * kFastestGrowth * distance;
}

/// The new rows that are only the faint, wide trace of a bright one in the scene's change.
std::vector<bool> find_halos(std::span<const Sighting> sightings, const Association& association) {
  std::vector<Index> fresh;
  DiscIndex extents;
  for (Index i = 0; i < std::ssize(sightings); ++i) {
    const Detection& row = sightings[i].row;
    if (association.matches[i] || row.size < 8 || sightings[i].scores[kPeakInChange] == 0) continue;
    fresh.push_back(i);
    extents.add(row.row, row.col, row.size);
  }
  std::vector<bool> halos(sightings.size());
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    const Detection& core = sightings[i].row;
    extents.for_each_at(core.row, core.col, [&](Index k) {
      const Detection& row = sightings[fresh[k]].row;
      if (std::abs(position_of(row) - position_of(core)) < row.size && is_faint_beside(row, core))
        halos[fresh[k]] = true;
    });
  }
  return halos;
}

}  // namespace

void join_parts(std::vector<Sighting>& sightings, Association& association, std::span<Follower> followers) {
  auto& matches = association.matches;
  const auto follower_of = [&](Index i) { return matches[i] ? &followers[matches[i]->follower] : nullptr; };
  std::vector<Index> bodies;
  DiscIndex reaches;
  for (Index i = 0; i < std::ssize(sightings); ++i) {
    const Follower* body = follower_of(i);
    if (!body || !may_have_parts(*body)) continue;
    bodies.push_back(i);
    reaches.add(sightings[i].row.row, sightings[i].row.col, reach_of(*body));
  }

  std::vector<std::vector<Detection>> parts(sightings.size());
  std::vector<bool> joined = find_halos(sightings, association);
  for (Index i = 0; i < std::ssize(sightings); ++i) {
    const Detection& row = sightings[i].row;
    reaches.for_each_at(row.row, row.col, [&](Index b) {
      const Index whole = bodies[b];
      Follower* own = follower_of(i);
      if (whole == i || joined[i] || joined[whole] || !parts[i].empty() ||
          !is_part(row, own, sightings[whole].row, *follower_of(whole)))
        return;
      joined[i] = true;
      parts[whole].push_back(row);
      if (own) own->give_up();
    });
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < joined.size(); ++i) {
    if (joined[i]) continue;
    if (!parts[i].empty()) sightings[i].row = blend(sightings[i].row, parts[i]);
    sightings[kept] = sightings[i];
    matches[kept++] = matches[i];
  }
  sightings.resize(kept);
  matches.resize(kept);
}

}  // namespace dimtarget
