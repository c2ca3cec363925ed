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
            const std::optional<SteadyLevel>& steady, Threads threads);

  bool gaussian() const { return noise_.has_value(); }
  const std::optional<Noise>& noise() const { return noise_; }
  Scoring scoring() const;

  /// Peaks that are at least `least` deviations high. Fills `heights`, if given, with every pixel's quick
  /// height.
  Candidates run(double least, Threads threads, Plane<float>* heights) const;

 private:
  std::vector<float> sample_responses(const SteadyLevel& steady, Threads threads) const;
  double statistic(const MatchedFilter::Match& match, Index row, Index col) const;
  Candidate candidate_at(const MatchedFilter::Match& match, Index row, Index col, float statistic) const;

  const ContrastMap& map_;
  const Level& level_;
  float sigma_;
  std::optional<float> flux_;
  Whitening whitening_;
  MatchedFilter filter_;
  float pixel_floor_, floor_;  // the least variance of a pixel, and of a prediction error
  std::optional<Noise> noise_;
};

/// What DetectKernels::find_peaks finds, until this thread's next call.
std::span<const Index> peaks_in_row(Source response, const float* heights, Index cols, float gate);

}  // namespace dimtarget
