#include "track/fusion.hpp"

#include <cmath>
#include <numeric>

#include "image/disc_index.hpp"

namespace dimtarget {
namespace {

constexpr double kLeastSupport = 3.9;
constexpr double kSupportWeight = 0.55;
constexpr double kSameTarget = 2.5;  // pixels

}  // namespace

Fusion::Fusion(double least_score, bool with_frame, bool with_change, bool clutter)
    : least_score_(least_score), clutter_(clutter && with_change) {
  if (!with_change) return;
  const double boost = with_frame ? 1 : 1.4;
  const std::array shares = clutter ? std::array{0.35, 0.08, 0.2, 0.2} : std::array{0.35, 0.55, 0.4, 0.1};
  std::ranges::transform(shares, tolls_.begin(), [&](double share) { return -std::log10(boost * share); });
}

double Fusion::least(Evidence kind) const {
  return (clutter_ ? std::min(least_score_, kLeastSupport) : least_score_) + tolls_[kind];
}

void Fusion::apply(AllEvidence& evidence) const {
  std::vector<std::pair<int, Candidate>> all;
  DiscIndex places;
  for (int kind = 0; kind < kEvidenceKinds; ++kind) {
    for (Candidate& candidate : evidence[kind]) {
      candidate.score -= tolls_[kind];
      if (!clutter_) continue;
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
        candidate.score =
            kLeastSupport + best + kSupportWeight * (std::reduce(support.begin(), support.end()) - best);
    }
    std::erase_if(evidence[kind], [&](const Candidate& candidate) { return candidate.score < least_score_; });
  }
}

}  // namespace dimtarget
