#include "track/held_peaks.hpp"

#include "objects/spot_fit.hpp"

namespace dimtarget {
namespace {

constexpr std::size_t kMostHeld = 48;  // beyond that, the fits cost as much as the search
constexpr float kMissed = 6;           // a peak of this score that is not found again calls for a search
constexpr float kNews = 6.5;           // and so does one in the change that no track expects

}  // namespace

void HeldPeaks::hold(const Sighting& sighting, Point velocity) {
  const Detection& row = sighting.row;
  if (peaks_.size() > kMostHeld) return;
  peaks_.push_back({{row.row, row.col},
                    velocity,
                    row.amplitude,
                    row.size,
                    sighting.scores[kPeakInFrame],
                    sighting.scores[kPathInFrame],
                    sighting.noise_share});
}

std::optional<Candidate> HeldPeaks::found_again(const Pyramid& image, const Peak& peak) {
  if (!image[0].has(std::lround(peak.position.real()), std::lround(peak.position.imag()))) return {};
  Candidate candidate{.row = peak.position.real(),
                      .col = peak.position.imag(),
                      .sigma = static_cast<float>(std::max(peak.size / kWidthPerSigma, 0.7)),
                      .sign = peak.amplitude > 0 ? 1.0f : -1.0f,
                      .standing = {.noise = {.share = peak.noise_share}}};
  Spot spot = fit_spots(image, candidate)[0];
  for (int i = 0; std::hypot(spot.row - candidate.row, spot.col - candidate.col) > 0.5; ++i) {
    if (i == 2) return {};  // a fit does not go far from its start
    candidate.row = spot.row, candidate.col = spot.col;
    spot = fit_spots(image, candidate)[0];
  }
  const double size = kWidthPerSigma * spot.sigma;
  const double ratio = spot.amplitude * image.survey().unit * size / std::abs(peak.amplitude * peak.size);
  const bool same = ratio > 0.65 && ratio < 1.5 && size < 1.6 * peak.size &&
                    std::abs(Point(spot.row, spot.col) - peak.position) < 1 + 0.3 * peak.size;
  return same ? std::optional(candidate) : std::nullopt;
}

bool HeldPeaks::carry(const Pyramid& image, const Motion& motion, const Lapse& lapse, AllClues& clues) {
  std::vector<Peak> peaks = std::exchange(peaks_, {});
  if (peaks.size() > kMostHeld) return false;
  for (Peak& peak : peaks)
    peak.position = motion(peak.position) + peak.velocity * lapse.stretch * lapse.periods;
  const auto is_news = [&](const Candidate& clue) {
    return clue.score >= kNews && std::ranges::none_of(peaks, [&](const Peak& peak) {
             return std::abs(peak.position - Point(clue.row, clue.col)) < 3 + peak.size;
           });
  };
  if (std::ranges::any_of(clues[kPeakInChange], is_news)) return false;

  Candidates points, paths;
  for (const Peak& peak : peaks) {
    if (peak.score == 0 && peak.path_score == 0) continue;
    const std::optional<Candidate> candidate = found_again(image, peak);
    if (!candidate && std::max(peak.score, peak.path_score) >= kMissed) return false;
    if (candidate && peak.score > 0) points.emplace_back(*candidate).score = peak.score;
    if (candidate && peak.path_score > 0) paths.emplace_back(*candidate).score = peak.path_score;
  }
  clues[kPeakInFrame] = std::move(points);
  clues[kPathInFrame] = std::move(paths);
  return true;
}

}  // namespace dimtarget
