#include "score/first_score.hpp"

#include <numbers>

#include "image/curves.hpp"

namespace dimtarget {

FirstScore::FirstScore(const Heights& heights, double peak_density, double allowance, Background background)
    : log_heights_(heights),
      peak_density_(peak_density),
      log_allowance_(std::log10(allowance)),
      background_(background) {
  for (double& height : log_heights_) height = std::log(height);
}

double FirstScore::in_noise(double normal_value) const {
  // In noise the filters often peak together, and then make one row, so each may have more than its share.
  constexpr double kOverlap = 1.2;
  const double u = normal_value;
  return u * u / (2 * std::numbers::ln10) - std::log10(peak_density_ / kOverlap * std::max(u, 1.0)) +
         log_allowance_;
}

double FirstScore::rate_for(double score) const { return std::pow(10, log_allowance_ - score); }

Gate FirstScore::gate(double score) const {
  double u = 1;  // rises to the root of in_noise(u) = score
  for (int i = 0; i < 6; ++i)
    u = std::sqrt(std::max(u * u + 2 * std::numbers::ln10 * (score - in_noise(u)), 0.0));
  const double height = std::exp(interpolate(kRarities, log_heights_, score - log_allowance_));
  return {static_cast<float>(u), static_cast<float>(0.999 * height)};
}

// No background has fewer false peaks than its noise alone, so that bounds every score. Where noise rules,
// its law holds as far as structure is unlikely to be the cause.
void FirstScore::apply(Candidate& peak) const {
  const Standing& standing = peak.standing;
  const auto by_law = [&](double response) {
    return standing.given_score ? *standing.given_score + log_allowance_
                                : in_noise(standing.noise.normal_value(response));
  };
  const double in_clutter =
      interpolate(log_heights_, kRarities, std::log(std::max(standing.over_clutter, 1e-6f))) + log_allowance_;
  const double guarded = by_law(standing.over_noise);
  peak.noise_score = by_law(standing.response - standing.noise.share * standing.side_lobe);
  peak.clutter_score = std::min<double>(in_clutter, peak.noise_score);
  const double credited =
      std::max(in_clutter, std::min(guarded, in_clutter + std::max(kNoiseCredit * standing.noise.share,
                                                                   kCompanyCredit * standing.company)));
  peak.score = peak.first_score =
      background_ == Background::gaussian ? guarded : std::min<double>(peak.noise_score, credited);
}

}  // namespace dimtarget
