#pragma once

#include "score/model.hpp"

namespace dimtarget {

/// Peaks with this first score or more go to the trees. It is fixed, so that `pfa` changes no score.
inline constexpr float kReviewedScore = 4;

/// What the trees have a say in.
enum class Review {
  none,
  credit,  ///< only in how much of its credit for lying in noise a peak keeps
  all,
};

/// The peaks that the trees judge, moved to the end. They know spots of all shapes, but not a user's template,
/// and spikes are ranked by a rule of their own.
std::span<Candidate> select_for_review(const Level& frame, std::span<Candidate> peaks, Review scope);

/// The score of a reviewed peak. It does not fall below those of like height that the trees never see.
float reviewed_score(const RateCurve& curve, double log_odds, float clutter_score, float noise_score);

/// Rescores peaks of one sign. With `sized`, the user has asked for targets of their sizes.
void review(const Verifier::Model& model, const NoiseMap& noise, std::span<Candidate> peaks, Review scope, bool sized,
            Threads threads);

}  // namespace dimtarget
