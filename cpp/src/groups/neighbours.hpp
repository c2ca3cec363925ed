#pragma once

#include "groups/histories.hpp"

namespace dimtarget::groups {

/// Where a track is in one frame.
struct Sighting {
  std::int64_t frame;
  Index track;
  Position position;
};

/// Finds the nearest few of one frame's sightings with a k-d tree, so a crowd costs n log n.
class Neighbours {
 public:
  static constexpr Index kMost = 8;

  struct Found {
    double squared_distance;
    const Sighting* sighting;
  };

  /// Reorders the sightings, which must outlive it.
  Neighbours(std::span<Sighting> sightings, double distance);

  /// Up to kMost others within the distance, nearest first. The next call overwrites them.
  std::span<const Found> of(const Sighting& centre);

 private:
  void search(std::span<const Sighting> part, bool by_row, const Sighting& centre);
  bool would_keep(double squared_distance) const;

  std::span<const Sighting> tree_;
  double squared_limit_;
  std::vector<Found> found_;
};

}  // namespace dimtarget::groups
