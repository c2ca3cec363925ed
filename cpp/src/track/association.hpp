#pragma once

#include <optional>
#include <span>

#include "image/curves.hpp"
#include "track/follower.hpp"

namespace dimtarget {

/// What it costs to take a row for a new target: minus the log of 2 pi times the density of those.
struct Novelty {
  double any, clear;

  /// `score` is the lower of the row's and the track's best.
  double at(double score) const { return std::lerp(any, clear, ramp(score, kClearScore - 1.5, kClearScore)); }
};

/// Which track each row of a frame belongs to.
struct Association {
  struct Match {
    Index follower;
    Trajectory::Guess guess;
  };

  std::vector<std::optional<Match>> matches;  ///< for each row
  double cost = 0;                            ///< of all of them, against taking every row for new
};

/// The likeliest association, once the followers have advanced by `motion` and `lapse`.
Association associate(std::span<const Follower> followers, std::span<const Sighting> sightings,
                      const Motion& motion, const Lapse& lapse, Novelty novelty);

}  // namespace dimtarget
