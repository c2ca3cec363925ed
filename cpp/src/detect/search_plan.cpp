#include "detect/search_plan.hpp"

#include <cmath>

#include "verify/model.hpp"

namespace dimtarget {
namespace {

constexpr double kPointSigma = 0.8;

}  // namespace

SearchPlan::SearchPlan(const Options& options)
    : smooth(options.is_smooth()), threads(options.threads), adapt_weights(options.adapt_weights) {
  options.check();
  const auto* named = std::get_if<Background>(&options.threshold);
  background = named ? *named : Background::automatic;
  if (const auto* own = std::get_if<std::shared_ptr<Predictor>>(&options.predictor)) predictor = *own;
  if (const auto* own = std::get_if<std::shared_ptr<Threshold>>(&options.threshold)) {
    threshold = *own;
  } else if (predictor && background == Background::gaussian) {
    threshold = std::make_shared<thresholds::Gaussian>();
  } else if (predictor) {
    threshold = std::make_shared<thresholds::Windowed>();
  }
  if (options.verifier) {
    review = [verifier = *options.verifier](const Searched& frame, std::span<Candidate> peaks) {
      verifier.model().rescore(frame, peaks);
    };
  }
  if (options.polarity != Polarity::dark) signs.push_back(1);
  if (options.polarity != Polarity::bright) signs.push_back(-1);

  if (!options.pattern.empty()) {
    matches.push_back({0, TargetShape::from_pattern(options.pattern)});
  } else if (options.sizes.empty()) {
    static const TargetShape point = TargetShape::gaussian(kPointSigma);
    matches.push_back({0, point});
    contrasts = {{0, 0.125, 1}, {1, 0.375, 1}, {2, 0.25, 0.9}, {3, 0.25, 0.45}};
  }
  for (const double size : options.sizes) {
    const double sigma = std::max(size / kWidthPerSigma, 0.35);
    const int depth = std::max(std::ilogb(sigma / 0.85), 0);
    const double pitch = 1 << depth;
    matches.push_back(
        {depth, TargetShape::gaussian(std::sqrt(sigma * sigma + (pitch * pitch - 1) / 12) / pitch)});
    if (std::ranges::count(contrasts, depth, &Contrast::depth) == 0)
      contrasts.push_back({depth, 1.0 / options.sizes.size(), 1});
    depths = std::max(depths, depth + 1);
  }
  if (smooth) matches.clear();
}

}  // namespace dimtarget
