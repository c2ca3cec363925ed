#pragma once

#include "detect/search_plan.hpp"
#include "match/match_scan.hpp"
#include "predict/given_residual.hpp"
#include "score/first_score.hpp"

namespace dimtarget {

/// How high a matched filter stands at every pixel, in deviations, for targets of one sign.
struct HeightMap {
  Plane<float> heights;
  double pitch = 1;  ///< pixels of the frame in one of the map
  float sigma = 0, sign = 1;
  Regions regions;
  std::vector<Noise> noise;  ///< for each region, in the heights' units

  const Noise& noise_at(Index row, Index col) const { return noise[regions.index_at(row, col)]; }
};

/// The least scores that matter, for one sign.
struct LeastScores {
  double reported;
  double first;  ///< lower, if trees may raise it
};

/// One shape of the plan: predicts the clutter, matches the shape in what is left, and gives the peaks their
/// first scores. Copies of the user's predictor and threshold carry on from image to image.
class MatchStage {
 public:
  /// Fills `maps`, if given, with one map for each sign. `threshold` is set to the deviations that a peak
  /// needs.
  Candidates run(const NoiseMap& noise, const SearchPlan& plan, const SearchPlan::Match& match,
                 LeastScores least, std::vector<HeightMap>* maps, double& threshold);

  /// Passes what the copies have learnt.
  void archive(model::Archive& archive, const SearchPlan& plan, const SearchPlan::Match& match);

 private:
  GivenResidual& given(const SearchPlan& plan, const SearchPlan::Match& match);
  Threshold& own_threshold(const SearchPlan& plan, float sign);

  MatchScan scan_;
  std::optional<GivenResidual> given_;
  std::array<std::unique_ptr<Threshold>, 2> thresholds_;  // for each side
};

}  // namespace dimtarget
