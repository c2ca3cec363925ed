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

/// The search for targets of one sign. Its scans share one false-alarm budget.
class SignSearch {
 public:
  /// `maps` holds the contrast of each level.
  SignSearch(const Pyramid& pyramid, const std::vector<ContrastMap>& maps, const SearchPlan& plan,
             double least_score)
      : pyramid_(pyramid), maps_(maps), plan_(plan), least_score_(least_score), steady_(maps.size()) {}

  Candidates run(Summary& summary, HeightMap* heights) && {
    if (plan_.background != Background::clutter || plan_.smooth) find_steady_levels();
    for (const SearchPlan::Match& match : plan_.matches) {
      if (match.depth < depths()) summary.threshold = scan(match, std::exchange(heights, nullptr));
    }
    for (const SearchPlan::Contrast& contrast : plan_.contrasts) {
      if (contrast.depth >= depths()) continue;
      const double threshold = scan(contrast);
      if (plan_.smooth) summary.threshold = threshold;
    }
    summary.background = steady_[0] ? Background::gaussian : Background::clutter;
    summary.crowded |= looks_crowded();
    return std::move(found_);
  }

 private:
  int depths() const { return static_cast<int>(maps_.size()); }
  double floor() const { return pyramid_.survey().variance_floor(); }

  /// How many pixels of the frame one pixel of a level stands for.
  double pixel_area(int depth) const {
    return static_cast<double>(pyramid_[0].area().area()) / pyramid_[depth].area().area();
  }

  /// A level can be steady only if the finer ones are.
  void find_steady_levels() {
    const Survey& survey = pyramid_.survey();
    const bool assumed = plan_.background == Background::gaussian || plan_.smooth;
    double count = survey.sparse ? survey.step : 0, finest = HUGE_VAL;
    for (int depth = 0; depth < depths(); ++depth) {
      const ContrastMap& map = maps_[depth];
      const double area = pixel_area(depth);
      Noise noise = Noise::measure(map.samples, floor() * ContrastMap::kNoiseGain / area,
                                   count * ContrastMap::kPeakWeight / area);
      if (!assumed && !has_gaussian_tails(map, noise)) break;
      if (depth == 0 && !survey.sparse) {
        count = count_size(pyramid_[0], survey, map.sign());
        noise.quantum = count * ContrastMap::kPeakWeight;
      }
      // Where targets are the texture, the coarse levels measure them and not the noise.
      if (plan_.smooth) noise.deviation = finest = std::min(noise.deviation, finest);
      steady_[depth] = SteadyLevel{&map, noise, count / area, false, assumed};
    }
    for (auto& level : steady_) {
      if (level) level->even = steady_.back().has_value();
    }
  }

  double scan(const SearchPlan::Match& match, HeightMap* map) {
    const auto& [depth, shape] = match;
    const PointScan points(maps_[depth], shape, floor() / pixel_area(depth), steady_[depth], plan_.threads);
    if (!points.gaussian()) std::fill(steady_.begin() + depth, steady_.end(), std::nullopt);
    if (map) {
      map->pitch = pyramid_[depth].pitch();
      map->sigma = shape.sigma * map->pitch;
      map->sign = maps_[depth].sign();
      map->noise = points.noise();
    }
    const double all_matches = plan_.contrasts.empty() ? 1
                               : points.gaussian()     ? kMatchShareInNoise
                                                       : kMatchShareInClutter;
    const double share = all_matches / plan_.matches.size();
    contrast_share_ -= share;
    return gather(
        {depth, true, !points.gaussian()}, points.scoring(), share * pixel_area(depth),
        [&](double least) { return points.run(least, plan_.threads, map ? &map->heights : nullptr); });
  }

  double scan(const SearchPlan::Contrast& contrast) {
    const int depth = contrast.depth;
    const ContrastMap& map = maps_[depth];
    // Features too wide to spoil this level's tails can still leave peaks in it, so the next must be steady
    // too.
    if (const auto& level = steady_[depth]; level && steady_[std::min(depth + 1, depths() - 1)]) {
      return gather({depth, false, false}, level->noise.scoring(kContrastPeakDensity),
                    contrast_share_ * contrast.share * pixel_area(depth), [&](double least) {
                      return scan_contrast_in_noise(map, level->noise, !plan_.smooth, least, plan_.threads);
                    });
    }
    const Scoring scoring = [&](double height) {
      return contrast_score_in_clutter(contrast.weight * height);
    };
    return gather({depth, false, true}, scoring, contrast_share_, [&](double least) {
      return scan_contrast_in_clutter(map, floor() * ContrastMap::kNoiseGain, least, plan_.threads);
    });
  }

  /// Which scan a peak comes from, as Candidate records it.
  struct Origin {
    int depth;
    bool matched, in_clutter;
  };

  /// Runs a scan that may have `allowance` times the asked rate by its own scoring. Returns the height that
  /// its peaks had to reach.
  double gather(Origin origin, const Scoring& scoring, double allowance,
                const std::function<Candidates(double)>& scan) {
    const double bonus = std::log10(allowance);
    const double least = height_for(scoring, least_score_ - bonus);
    for (Candidate candidate : scan(least)) {
      candidate.score = scoring(candidate.statistic) + bonus;
      candidate.depth = origin.depth;
      candidate.matched = origin.matched;
      candidate.in_clutter = origin.in_clutter;
      if (candidate.score >= least_score_) found_.push_back(candidate);
    }
    return least;
  }

  bool looks_crowded() const {
    const std::optional<SteadyLevel>& finest = steady_[0];
    if (plan_.smooth || (finest && finest->count_size > 0)) return false;
    return std::any_of(maps_.begin() + 1, maps_.begin() + std::min(depths(), 3), is_crowded);
  }

  const Pyramid& pyramid_;
  const std::vector<ContrastMap>& maps_;
  const SearchPlan& plan_;
  double least_score_;
  std::vector<std::optional<SteadyLevel>> steady_;
  double contrast_share_ = 1;
  Candidates found_;
};

}  // namespace

Candidates PlaneSearch::run(const Pyramid& pyramid, const SearchPlan& plan, double least_score,
                            Summary& summary, std::vector<HeightMap>* maps, bool reviewed) {
  if (plan.threshold) {
    if (!own_stages_) own_stages_.emplace(plan);
    return own_stages_->run(pyramid, plan, least_score, summary);
  }
  reviewed &= static_cast<bool>(plan.review);
  const double toll = std::log10(plan.signs.size());  // the signs share the false alarms
  const double needed = least_score + toll,
               scanned = reviewed ? std::min<double>(needed, kReviewedScore) : needed;
  const bool mapped = maps && !plan.matches.empty() && plan.matches[0].depth < pyramid.depths();
  if (mapped) maps->resize(plan.signs.size());
  maps_.resize(std::min(pyramid.depths(), plan.depths));

  Candidates all;
  for (std::size_t i = 0; i < plan.signs.size(); ++i) {
    for (int depth = 0; depth < std::ssize(maps_); ++depth) {
      maps_[depth].compute(pyramid[depth], plan.signs[i], plan.threads);
    }
    Candidates found = SignSearch(pyramid, maps_, plan, scanned).run(summary, mapped ? &(*maps)[i] : nullptr);
    if (reviewed) {
      const auto too_low = [](const Candidate& candidate) { return candidate.score < kReviewedScore; };
      plan.review({pyramid, maps_, plan.threads}, std::ranges::stable_partition(found, too_low));
    }
    std::ranges::copy_if(found, std::back_inserter(all),
                         [&](const Candidate& c) { return c.score >= needed; });
  }
  for (Candidate& candidate : all) candidate.score -= toll;
  return all;
}

}  // namespace dimtarget
