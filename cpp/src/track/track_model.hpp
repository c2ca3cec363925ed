#pragma once

#include "score/rate_curve.hpp"
#include "track/evidence.hpp"
#include "trees/classifier.hpp"

namespace dimtarget {

/// Scores tracks where structure rules: boosted trees on their traits, and the rates that false ones bear
/// out.
struct TrackModel {
  static constexpr Index kTraits = sizeof(TrackTraits) / sizeof(float);

  static const TrackModel& shipped();
  static TrackModel from_bytes(std::string_view bytes);
  std::string to_bytes() const;

  /// That the track is a target.
  float log_odds(const TrackTraits& traits) const;

  trees::Classifier trees;
  RateCurve of_tracks;  ///< from a track's highest log-odds
  RateCurve of_rows;    ///< from a row's log-odds and its own score together
};

}  // namespace dimtarget
