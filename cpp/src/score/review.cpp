#include "score/review.hpp"

#include "score/spike.hpp"

namespace dimtarget {

std::span<Candidate> select_for_review(const Level& frame, std::span<Candidate> peaks) {
  for (Candidate& peak : peaks) {
    peak.spike = peak.depth == 0 && peak.kind != Kind::pattern && peak.first_score >= kReviewedScore &&
                 is_spike(frame, peak.row, peak.col, peak.sign);
  }
  return std::ranges::stable_partition(peaks, [](const Candidate& peak) {
    return peak.first_score < kReviewedScore || peak.kind == Kind::pattern || peak.spike;
  });
}

float reviewed_score(const RateCurve& curve, double log_odds, float noise_score) {
  return std::fmin(std::fmax(curve.score_at(log_odds), kReviewedScore), noise_score);
}

void review(const Verifier::Model& model, const NoiseMap& noise, std::span<Candidate> peaks, bool sized,
            Threads threads) {
  peaks = select_for_review(noise.image()[0], peaks);
  const std::vector<float> odds = model.log_odds_of(noise, peaks, describe(noise, peaks, sized, threads));
  for (std::size_t i = 0; i < peaks.size(); ++i) peaks[i].score = reviewed_score(model.curve, odds[i], peaks[i].noise_score);
}

}  // namespace dimtarget
