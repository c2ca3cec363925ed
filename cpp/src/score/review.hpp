#pragma once

#include "score/model.hpp"

namespace dimtarget {

/// Peaks with this first score or more go to the trees. It is fixed, so that `pfa` changes no score.
inline constexpr float kReviewedScore = 4;

/// What the trees have a say in.
struct Review {
  enum class Scope {
    none,
    credit,  ///< only in how much of its credit for lying in noise a peak keeps
    all,
  };

  Scope scope = Scope::all;
  bool sized = false;         ///< the user has asked for targets of the peaks' sizes
  bool demote_spikes = true;  ///< or else they are targets like any other, of which the trees know nothing
};

/// The peaks that the trees judge, moved to the end. They know spots of all shapes, but not a user's
/// template. They take spikes for defects, so those that are clear enough to report go past them.
std::span<Candidate> select_for_review(const Level& frame, std::span<Candidate> peaks, Review rules);

/// The score of a reviewed peak. It does not fall below those of like height that the trees never see.
float reviewed_score(const RateCurve& curve, double log_odds, const Candidate& peak);

/// Rescores peaks of one sign.
void review(const Verifier::Model& model, const NoiseMap& noise, std::span<Candidate> peaks, Review rules,
            Threads threads);

}  // namespace dimtarget
