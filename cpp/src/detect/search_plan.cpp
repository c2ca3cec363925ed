#include "detect/search_plan.hpp"

#include <cmath>

#include "score/features.hpp"
#include "score/fitted.hpp"

namespace dimtarget {
namespace {

constexpr double kPointSigma = 0.8;
constexpr double kMatchShare = 0.5;   // the blobs have the rest
constexpr double kWidestSpike = 1.3;  // a `size`

template <class Stage, class Choice>
std::shared_ptr<const Stage> object_in(const Choice& choice) {
  const auto* object = std::get_if<std::shared_ptr<Stage>>(&choice);
  return object ? *object : nullptr;
}

}  // namespace

SearchPlan::SearchPlan(const Options& options)
    : threads(options.threads),
      predictor(object_in<Predictor>(options.predictor)),
      adapt_weights(options.adapt_weights),
      threshold(object_in<Threshold>(options.threshold)),
      tables(&fitted::kStills),
      verifier(options.verifier) {
  options.check();
  if (const auto* named = std::get_if<Background>(&options.threshold)) assumed.background = *named;
  if (options.is_smooth()) assumed = {.background = Background::gaussian, .crowded = true};
  const bool assumed_noise = assumed.background == Background::gaussian;
  const auto is_spike_size = [](double size) { return size <= kWidestSpike; };
  seeks_spikes = std::ranges::any_of(options.sizes, is_spike_size);
  review = {.scope = assumed_noise ? Review::Scope::none : Review::Scope::all,
            .sized = !options.sizes.empty(),
            .demote_spikes = !assumed_noise && !seeks_spikes};
  if (options.polarity != Polarity::dark) signs.push_back(1);
  if (options.polarity != Polarity::bright) signs.push_back(-1);

  if (!options.pattern.empty()) {
    matches.push_back({0, TargetShape::from_pattern(options.pattern), 1});
  } else if (options.sizes.empty()) {
    static const TargetShape point = TargetShape::gaussian(kPointSigma);
    matches.push_back({0, point, 1});
    blobs = {{0, 0.2}, {1, 0.35}, {2, 0.3}, {3, 0.15}};
  }
  for (const double size : options.sizes) {
    const double sigma = std::max(size / kWidthPerSigma, 0.35), share = 1.0 / options.sizes.size();
    const int depth = std::max(std::ilogb(sigma / 0.85), 0);
    const double pitch = 1 << depth;
    matches.push_back(
        {depth, TargetShape::gaussian(std::sqrt(sigma * sigma + (pitch * pitch - 1) / 12) / pitch), share});
    if (std::ranges::count(blobs, depth, &Blobs::depth) == 0) blobs.push_back({depth, share});
    depths = std::max(depths, depth - 1 + kFeatureLevels);
  }
  if (assumed.crowded) matches.clear();
  if (matches.empty() || blobs.empty()) return;
  for (Match& match : matches) match.share *= kMatchShare;
  for (Blobs& level : blobs) level.share *= 1 - kMatchShare;
}

// The trees know scenes, and a change has little of one left. A spike that moves is no defect.
SearchPlan SearchPlan::for_change() const {
  SearchPlan plan = *this;
  plan.tables = &fitted::kChanges;
  plan.review.scope = std::min(review.scope, Review::Scope::credit);
  plan.verifier = nullptr;
  plan.review.demote_spikes = false;
  return plan;
}

}  // namespace dimtarget
