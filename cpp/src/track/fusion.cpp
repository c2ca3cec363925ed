#include "track/fusion.hpp"

#include <cmath>
#include <numeric>

#include "image/disc_index.hpp"

namespace dimtarget {
namespace {

constexpr double kLeastSupport = 3.9;
constexpr double kSupportWeight = 0.55;
constexpr double kSameTarget = 2.5;  // pixels

// Of the false alarms. They add up to more than 1 in noise, where the kinds' false rows often coincide.
constexpr std::array kSharesInNoise{0.35, 0.55, 0.4, 0.1};
constexpr std::array kSharesInClutter{0.35, 0.2, 0.2, 0.2};

}  // namespace

Fusion::Fusion(double least_score, bool with_frame, bool with_change)
    : least_score_(least_score), with_frame_(with_frame), with_change_(with_change) {}

double Fusion::log_share(int kind, bool in_noise) const {
  return std::log10((with_frame_ ? 1 : 1.4) * (in_noise ? kSharesInNoise : kSharesInClutter)[kind]);
}

double Fusion::least(Evidence kind) const {
  if (!with_change_) return least_score_;
  return std::min(least_score_ - log_share(kind, true),
                  std::min(least_score_, kLeastSupport) - log_share(kind, false));
}

void Fusion::apply(AllEvidence& evidence, const NoiseMap& change) const {
  std::vector<std::pair<int, Candidate>> all;
  DiscIndex places;
  for (int kind = 0; kind < kEvidenceKinds; ++kind) {
    for (Candidate& candidate : evidence[kind]) {
      const bool in_noise = change.in_contrast(0, candidate.row, candidate.col, candidate.sign).share > 0.5f;
      candidate.score += log_share(kind, in_noise);
      if (in_noise) continue;
      all.emplace_back(kind, candidate);
      places.add(candidate.row, candidate.col, kSameTarget);
    }
  }
  for (int kind = 0; kind < kEvidenceKinds; ++kind) {
    for (Candidate& candidate : evidence[kind]) {
      std::array<double, kEvidenceKinds> support{};
      places.for_each_at(candidate.row, candidate.col, [&](Index i) {
        const auto& [other_kind, other] = all[i];
        if (other.sign != candidate.sign ||
            std::hypot(other.row - candidate.row, other.col - candidate.col) > kSameTarget)
          return;
        support[other_kind] = std::max(support[other_kind], other.score - kLeastSupport);
      });
      const double best = std::ranges::max(support);
      if (best > 0)
        candidate.score = std::max<double>(
            candidate.score,
            kLeastSupport + best + kSupportWeight * (std::reduce(support.begin(), support.end()) - best));
    }
  }
}

}  // namespace dimtarget
