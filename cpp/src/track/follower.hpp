#pragma once

#include "track/evidence.hpp"
#include "track/track_record.hpp"

namespace dimtarget {

/// Clutter and noise seldom give a row of this score, so two of them are more likely one target.
inline constexpr double kClearScore = 7;

/// The state of one track.
struct Follower {
  Follower() = default;
  Follower(const Detection& first, const Dynamics& dynamics, std::int64_t serial);

  /// How unlike its rows this one looks: from 0 to a few, or infinite for the other sign.
  double unlikeness(const Detection& row) const;

  /// Takes on the look of a row that it does not share.
  void learn_look(const Detection& row);

  bool is_established() const { return evidence.traits().rows >= 4; }
  bool is_clear() const { return evidence.traits().best_score >= kClearScore; }
  bool is_lost() const;
  void give_up();

  /// With the predicted position. `period` is that of the frames.
  Track describe(double period) const;

  void archive(model::Archive& archive);

  Trajectory trajectory;
  Evidence evidence;
  Track record{.track = -1};                 ///< of the rows that were reported; it gets an id with the first
  std::int64_t serial = 0;                   ///< counts the tracks that were never reported too
  double amplitude = 0, flux = 0, size = 0;  ///< running means; the size is that of its largest part
  double least_size = 0, most_size = 0;      ///< since it was established
  std::int32_t missed = 0;                   ///< frames since its last row
  std::int32_t blended = 0;                  ///< of those, the ones that it spent inside another track's row
};

}  // namespace dimtarget
