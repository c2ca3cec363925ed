#include "score/review.hpp"

#include "score/spike.hpp"

namespace dimtarget {

std::span<Candidate> select_for_review(const Level& frame, std::span<Candidate> peaks, Review rules) {
  for (Candidate& peak : peaks) {
    if (peak.depth > 0 || peak.kind == Kind::pattern || peak.first_score < kReviewedScore ||
        !is_spike(frame, peak.row, peak.col, peak.sign))
      continue;
    const float alone = peak.standing.noise.share > 0.5f ? peak.first_score : peak.clutter_score;
    peak.spike = !rules.demote_spikes || alone >= kHighestSpikeScore;
    if (peak.spike) peak.score = alone;
  }
  return std::ranges::stable_partition(peaks, [&](const Candidate& peak) {
    return peak.first_score < kReviewedScore || peak.kind == Kind::pattern || peak.spike ||
           (rules.scope == Review::Scope::credit && peak.first_score <= peak.clutter_score);
  });
}

float reviewed_score(const RateCurve& curve, double log_odds, const Candidate& peak) {
  // The curve ends where the training frames ran out of false peaks. Where noise rules, what the trees are
  // that sure of goes on quickly towards the closed form, so that a strict pfa keeps the clear targets.
  constexpr double kSure = 7.75, kSteeper = 6;
  const double score = curve.score_at(log_odds);
  const double raised = score + kSteeper * peak.standing.noise.share * std::max(score - kSure, 0.0);
  return std::fmin(std::fmax(raised, std::min(peak.clutter_score, kReviewedScore)), peak.noise_score);
}

void review(const Verifier::Model& model, const NoiseMap& noise, std::span<Candidate> peaks, Review rules,
            Threads threads) {
  peaks = select_for_review(noise.image()[0], peaks, rules);
  const std::vector<float> odds =
      model.log_odds_of(noise, peaks, describe(noise, peaks, rules.sized, threads));
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    Candidate& peak = peaks[i];
    peak.score = reviewed_score(model.curve, odds[i], peak);
    if (rules.scope == Review::Scope::credit)
      peak.score = std::clamp(peak.score, peak.clutter_score, peak.first_score);
  }
}

}  // namespace dimtarget
