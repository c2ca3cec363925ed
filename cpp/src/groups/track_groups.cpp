#include <numeric>

#include "groups/neighbours.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

constexpr double kLeastMeetings = 4;  // fewer frames give no usable velocity

/// The frames in which a track had a later one as its neighbour, or was that one's.
struct Acquaintance {
  Index other;
  std::int64_t last_frame = -1;
  Course offset{};
};

class Partition {
 public:
  explicit Partition(Index count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  /// The lowest member of the same set.
  Index first(Index member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

  void join(Index a, Index b) {
    a = first(a), b = first(b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<Index> parent_;
};

std::vector<Sighting> sightings_by_frame(std::span<const History> histories) {
  std::vector<Sighting> sightings;
  for (Index track = 0; track < std::ssize(histories); ++track) {
    if (!is_confirmed(histories[track])) continue;
    for (const Detection* row : histories[track]) sightings.push_back({row->frame, track, position_of(*row)});
  }
  std::ranges::stable_sort(sightings, {}, &Sighting::frame);
  return sightings;
}

/// `known` is sorted by the other track.
void meet(std::vector<Acquaintance>& known, const Sighting& one, const Sighting& other) {
  auto pair = std::ranges::lower_bound(known, other.track, {}, &Acquaintance::other);
  if (pair == known.end() || pair->other != other.track) pair = known.insert(pair, {other.track});
  if (std::exchange(pair->last_frame, one.frame) != one.frame) {
    pair->offset.add(one.frame, other.position - one.position);
  }
}

std::vector<std::vector<Acquaintance>> acquaintances(std::span<const History> histories, double distance) {
  std::vector<std::vector<Acquaintance>> known(histories.size());
  std::vector<Sighting> sightings = sightings_by_frame(histories);
  for (auto start = sightings.begin(); start != sightings.end();) {
    const std::span frame(
        start, std::ranges::upper_bound(start, sightings.end(), start->frame, {}, &Sighting::frame));
    Neighbours neighbours(frame, distance);
    for (const Sighting& one : frame) {
      for (const auto& [squared_distance, other] : neighbours.of(one)) {
        if (one.track < other->track) {
          meet(known[one.track], one, *other);
        } else {
          meet(known[other->track], *other, one);
        }
      }
    }
    start += std::ssize(frame);
  }
  return known;
}

/// How many rows `one` has during the life of `other`.
Index rows_during(const History& one, const History& other) {
  return std::ranges::upper_bound(one, other.back()->frame, {}, &Detection::frame) -
         std::ranges::lower_bound(one, other.front()->frame, {}, &Detection::frame);
}

bool travel_together(const History& a, const History& b, const Course& offset, double speed) {
  const Index shared = std::min(rows_during(a, b), rows_during(b, a));
  return offset.count() >= std::max(kLeastMeetings, shared / 2.0) && std::abs(offset.velocity()) <= speed;
}

}  // namespace

void check(const LinkOptions& options) {
  require(options.distance > 0 && std::isfinite(options.distance),
          "distance must be positive and finite, not ", options.distance);
  require(options.speed > 0 && std::isfinite(options.speed), "speed must be positive and finite, not ",
          options.speed);
}

Array<Index> group_histories(std::span<const History> histories, const LinkOptions& options) {
  check(options);
  const Index count = std::ssize(histories);
  const auto known = acquaintances(histories, options.distance);
  Partition partition(count);
  for (Index track = 0; track < count; ++track) {
    for (const Acquaintance& pair : known[track]) {
      if (travel_together(histories[track], histories[pair.other], pair.offset, options.speed)) {
        partition.join(track, pair.other);
      }
    }
  }
  Array<Index> group({count}, -1);
  Index groups = 0;
  for (Index track = 0; track < count; ++track) {
    if (!is_confirmed(histories[track])) continue;
    const Index first = partition.first(track);
    group[track] = first == track ? groups++ : group[first];
  }
  return group;
}

Array<Index> group_tracks(std::span<const Detection> rows, const LinkOptions& options) {
  return group_histories(histories_of(rows), options);
}

}  // namespace dimtarget::groups
