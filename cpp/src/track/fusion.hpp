#pragma once

#include <array>
#include <span>

#include "match/candidate.hpp"
#include "noise/noise_map.hpp"
#include "track/sighting.hpp"

namespace dimtarget {

using AllClues = std::array<Candidates, kClues>;

/// Brings the kinds of evidence under one false-alarm budget.
class Fusion {
 public:
  Fusion(double least_score, bool with_frame, bool with_change);

  /// The least score of its own at which a candidate of this kind matters.
  double least(Clue kind) const;

  /// Charges each candidate for its kind's share of the false alarms.
  void share_budget(Clue kind, Candidates& candidates, const NoiseMap& change) const;

 private:
  double log_share(int kind, float noise_share) const;

  double least_score_;
  bool with_frame_, with_change_;
};

/// Gives the candidates their final scores. Where structure rules the change, a target is often just below
/// the threshold of several kinds, whose false peaks seldom coincide, so they support each other. Where noise
/// rules, they all see the same noise.
void lend_support(AllClues& clues, const NoiseMap& change);

/// Tells each sighting the best score of each kind that lies on its row, and the noise under the best of all.
void note_clues(const AllClues& clues, std::span<Sighting> sightings);

}  // namespace dimtarget
