#pragma once

#include "score/rate_curve.hpp"
#include "track/evidence.hpp"
#include "trees/classifier.hpp"

namespace dimtarget {

/// Rows are followed from this score on, whatever `pfa` is, so that it changes no score.
inline constexpr double kLeastFollowed = 5;

/// Scores tracks where structure rules: boosted trees on their traits, and the rates that false ones bear
/// out.
struct TrackModel {
  static constexpr Index kTraits = sizeof(TrackTraits) / sizeof(float);

  static const TrackModel& shipped();
  static TrackModel from_bytes(std::string_view bytes);
  std::string to_bytes() const;

  struct Scores {
    double track;  ///< for its evidence as it now stands
    double row;    ///< of its latest row, with the rows before it in mind
  };

  /// Where noise rules, the track has its closed form and the row its own score.
  Scores judge(const Evidence& evidence, const Detection& latest) const;

  trees::Classifier trees;
  RateCurve of_tracks;  ///< from a track's highest log-odds
  RateCurve of_rows;    ///< from a row's log-odds and its own score together
};

}  // namespace dimtarget
