#include "detect/plane_search.hpp"

#include <cmath>

#include "detect/contrast_scan.hpp"
#include "detect/point_scan.hpp"

namespace dimtarget {
namespace {

constexpr double kContrastPeakDensity = 0.016;  // measured on white noise, from 4 to 5.5 deviations

// The matched filters' share of the false alarms; the contrast has the rest.
constexpr double kMatchShareInNoise = 0.6;
constexpr double kMatchShareInClutter = 0.4;

/// How many pixels of the frame one pixel of a level stands for.
double pixel_area(const Pyramid& pyramid, int depth) {
  return static_cast<double>(pyramid[0].area().area()) / pyramid[depth].area().area();
}

/// Which scan a peak comes from, as Candidate records it.
struct Origin {
  int depth;
  bool matched, in_clutter;
};

/// Gathers the peaks of several scans under one false-alarm budget.
struct Harvest {
  double least_score;
  Candidates candidates{};

  /// The scan gets `share` of the budget, and its scoring counts false peaks per `area` pixels of the frame.
  /// Returns the height that it had to exceed.
  template <class Scan>
  double add(Origin origin, const Scoring& scoring, double share, double area, const Scan& scan) {
    const double bonus = std::log10(share * area);
    const double least = height_for(scoring, least_score - bonus);
    for (Candidate candidate : scan(least)) {
      candidate.score = scoring(candidate.statistic) + bonus;
      candidate.depth = origin.depth;
      candidate.matched = origin.matched;
      candidate.in_clutter = origin.in_clutter;
      if (candidate.score >= least_score) candidates.push_back(candidate);
    }
    return least;
  }
};

}  // namespace

std::vector<std::optional<SteadyLevel>> PlaneSearch::study_levels(const Pyramid& pyramid,
                                                                  const SearchPlan& plan, float sign) {
  maps_.resize(std::min(pyramid.depths(), plan.depths));
  for (int depth = 0; depth < std::ssize(maps_); ++depth)
    maps_[depth].compute(pyramid[depth], sign, plan.threads);
  std::vector<std::optional<SteadyLevel>> steady(maps_.size());
  if (plan.background == Background::clutter && !plan.smooth) return steady;

  const Survey& survey = pyramid.survey();
  const bool assumed = plan.background == Background::gaussian || plan.smooth;
  double count = survey.sparse ? survey.step : 0, finest = HUGE_VAL;
  for (int depth = 0; depth < std::ssize(maps_); ++depth) {
    const ContrastMap& map = maps_[depth];
    const double area = pixel_area(pyramid, depth);
    Noise noise = Noise::measure(map.samples, survey.variance_floor() * ContrastMap::kNoiseGain / area,
                                 count * ContrastMap::kPeakWeight / area);
    if (!assumed && !has_gaussian_tails(map, noise)) break;
    if (depth == 0 && !survey.sparse) {
      count = count_size(pyramid[0], survey, sign);
      noise.quantum = count * ContrastMap::kPeakWeight;
    }
    // Where targets are the texture, the coarse levels measure them and not the noise.
    if (plan.smooth) noise.deviation = finest = std::min(noise.deviation, finest);
    steady[depth] = SteadyLevel{&map, noise, count / area, false, assumed};
  }
  for (auto& level : steady) {
    if (level) level->even = steady.back().has_value();
  }
  return steady;
}

Candidates PlaneSearch::run(const Pyramid& pyramid, const SearchPlan& plan, double least_score,
                            Summary& summary, std::vector<HeightMap>* maps, bool reviewed) {
  if (plan.threshold) {
    if (!own_stages_) own_stages_.emplace(plan);
    return own_stages_->run(pyramid, plan, least_score, summary);
  }
  reviewed &= static_cast<bool>(plan.review);
  const double needed = least_score + std::log10(plan.signs.size());
  Harvest harvest{reviewed ? std::min<double>(needed, kReviewedScore) : needed};
  const double floor = pyramid.survey().variance_floor();
  if (maps)
    maps->resize(plan.matches.empty() || plan.matches[0].depth >= pyramid.depths() ? 0 : plan.signs.size());
  for (std::size_t i = 0; i < plan.signs.size(); ++i) {
    const float sign = plan.signs[i];
    HeightMap* wanted = maps && !maps->empty() ? &(*maps)[i] : nullptr;
    auto steady = study_levels(pyramid, plan, sign);
    double contrast_share = 1;
    const Index earlier = std::ssize(harvest.candidates);

    for (const auto& [depth, shape] : plan.matches) {
      if (depth >= pyramid.depths()) continue;
      const PointScan scan(maps_[depth], shape, floor / pixel_area(pyramid, depth), steady[depth]);
      if (!scan.gaussian()) std::fill(steady.begin() + depth, steady.end(), std::nullopt);
      const double share = (plan.contrasts.empty() ? 1
                            : scan.gaussian()      ? kMatchShareInNoise
                                                   : kMatchShareInClutter) /
                           plan.matches.size();
      contrast_share -= share;
      summary.threshold = harvest.add(
          {depth, true, !scan.gaussian()}, scan.scoring(), share, pixel_area(pyramid, depth),
          [&](double least) { return scan.run(least, plan.threads, wanted ? &wanted->heights : nullptr); });
      if (HeightMap* map = std::exchange(wanted, nullptr)) {
        map->pitch = pyramid[depth].pitch();
        map->sigma = shape.sigma * map->pitch;
        map->sign = sign;
        map->gaussian = scan.gaussian();
      }
    }

    for (const SearchPlan::Contrast& contrast : plan.contrasts) {
      if (contrast.depth >= pyramid.depths()) continue;
      const ContrastMap& map = maps_[contrast.depth];
      // Features too wide to spoil this level's tails can still leave peaks in it.
      const bool coarser_is_steady =
          steady[std::min<Index>(contrast.depth + 1, std::ssize(steady) - 1)].has_value();
      if (const auto& level = steady[contrast.depth]; level && coarser_is_steady) {
        const double height = harvest.add(
            {contrast.depth, false, false}, level->noise.scoring(kContrastPeakDensity),
            contrast_share * contrast.share, pixel_area(pyramid, contrast.depth), [&](double least) {
              return scan_contrast_in_noise(map, level->noise, !plan.smooth, least, plan.threads);
            });
        if (plan.smooth) summary.threshold = height;
      } else {
        harvest.add(
            {contrast.depth, false, true},
            [&](double height) { return contrast_score_in_clutter(contrast.weight * height); },
            contrast_share, 1,
            [&](double least) {
              return scan_contrast_in_clutter(map, floor * ContrastMap::kNoiseGain, least, plan.threads);
            });
      }
    }
    for (std::size_t depth = 1; !plan.smooth && depth < std::min<std::size_t>(maps_.size(), 3); ++depth) {
      summary.crowded |= is_crowded(maps_[depth]) && !(steady[0] && steady[0]->count_size > 0);
    }
    summary.background = steady[0] ? Background::gaussian : Background::clutter;
    if (reviewed) {
      const auto high =
          std::ranges::stable_partition(std::span(harvest.candidates).subspan(earlier),
                                        [](const Candidate& c) { return c.score < kReviewedScore; });
      plan.review({pyramid, maps_, plan.threads}, high);
    }
  }
  std::erase_if(harvest.candidates, [&](const Candidate& c) { return c.score < needed; });
  for (Candidate& candidate : harvest.candidates) candidate.score -= std::log10(plan.signs.size());
  return std::move(harvest.candidates);
}

}  // namespace dimtarget
