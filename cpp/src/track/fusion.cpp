#include "track/fusion.hpp"

#include <cmath>
#include <numeric>

#include "image/disc_index.hpp"

namespace dimtarget {
namespace {

constexpr double kLeastSupport = 3.9;
constexpr double kSupportWeight = 0.55;
constexpr double kSameTarget = 2.5;  // pixels
constexpr float kHighestClue = 30;

// Of the false alarms. They add up to more than 1 in noise, where the kinds' false rows often coincide.
constexpr std::array kSharesInNoise{0.35, 0.55, 0.4, 0.1};
constexpr std::array kSharesInClutter{0.35, 0.2, 0.2, 0.2};

float noise_share_at(const NoiseMap& change, const Candidate& candidate) {
  return change.in_contrast(0, candidate.row, candidate.col, candidate.sign).share;
}

}  // namespace

Fusion::Fusion(double least_score, bool with_frame, bool with_change)
    : least_score_(least_score), with_frame_(with_frame), with_change_(with_change) {}

double Fusion::log_share(int kind, float noise_share) const {
  return std::log10((with_frame_ ? 1 : 1.4) *
                    std::lerp(kSharesInClutter[kind], kSharesInNoise[kind], noise_share));
}

double Fusion::least(Clue kind) const {
  if (!with_change_) return least_score_;
  return std::min(least_score_ - log_share(kind, 1),
                  std::min(least_score_, kLeastSupport) - log_share(kind, 0));
}

void Fusion::share_budget(Clue kind, Candidates& candidates, const NoiseMap& change) const {
  for (Candidate& candidate : candidates)
    candidate.score += log_share(kind, noise_share_at(change, candidate));
}

void note_clues(const AllClues& clues, std::span<Sighting> sightings) {
  const auto reach = [](const Detection& row) { return std::max({kSameTarget, row.size, 0.6 * row.length}); };
  DiscIndex rows;
  for (const Sighting& sighting : sightings)
    rows.add(sighting.row.row, sighting.row.col, reach(sighting.row));
  for (int kind = 0; kind < kClues; ++kind) {
    for (const Candidate& clue : clues[kind]) {
      rows.for_each_at(clue.row, clue.col, [&](Index i) {
        const Detection& row = sightings[i].row;
        std::array<float, kClues>& scores = sightings[i].scores;
        if (clue.sign * row.amplitude <= 0 || std::hypot(clue.row - row.row, clue.col - row.col) > reach(row))
          return;
        if (clue.score > std::ranges::max(scores)) sightings[i].noise_share = clue.standing.noise.share;
        scores[kind] = std::max(scores[kind], std::min(clue.score, kHighestClue));
      });
    }
  }
}

void lend_support(AllClues& clues, const NoiseMap& change) {
  struct Support {
    int kind;
    Candidate from;
    double amount;
  };
  std::vector<Support> all;
  DiscIndex places;
  for (int kind = 0; kind < kClues; ++kind) {
    for (Candidate& candidate : clues[kind]) {
      const float noise_share = noise_share_at(change, candidate);
      if (noise_share == 1) continue;
      all.push_back({kind, candidate, (1 - noise_share) * (candidate.score - kLeastSupport)});
      places.add(candidate.row, candidate.col, kSameTarget);
    }
  }
  for (int kind = 0; kind < kClues; ++kind) {
    for (Candidate& candidate : clues[kind]) {
      std::array<double, kClues> support{};
      places.for_each_at(candidate.row, candidate.col, [&](Index i) {
        const auto& [other_kind, other, amount] = all[i];
        if (other.sign != candidate.sign ||
            std::hypot(other.row - candidate.row, other.col - candidate.col) > kSameTarget)
          return;
        support[other_kind] = std::max(support[other_kind], amount);
      });
      const double best = std::ranges::max(support),
                   others = std::reduce(support.begin(), support.end()) - best;
      if (best > 0)
        candidate.score = std::max<double>(candidate.score, kLeastSupport + best + kSupportWeight * others);
    }
  }
}

}  // namespace dimtarget
