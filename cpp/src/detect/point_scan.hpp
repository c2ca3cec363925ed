#pragma once

#include "detect/background.hpp"
#include "detect/candidate.hpp"
#include "detect/matched_filter.hpp"
#include "detect/rates.hpp"

namespace dimtarget {

/// The search of one level for a known shape: whiten, match, and divide by the noise.
class PointScan {
 public:
  /// Fits the predictor. If the level is `steady`, tests whether the response is Gaussian too.
  PointScan(const ContrastMap& map, const TargetShape& shape, double variance_floor,
            const std::optional<SteadyLevel>& steady);

  bool gaussian() const { return noise_.has_value(); }
  Scoring scoring() const;

  /// Peaks that are at least `least` deviations high.
  Candidates run(double least, Threads threads) const;

 private:
  std::vector<float> sample_responses(const SteadyLevel& steady) const;
  double statistic(const MatchedFilter::Match& match, Index row, Index col) const;

  const ContrastMap& map_;
  const Level& level_;
  float sigma_;
  Whitening whitening_;
  MatchedFilter filter_;
  float pixel_floor_, floor_;  // the least variance of a pixel, and of a prediction error
  std::optional<Noise> noise_;
};

}  // namespace dimtarget
