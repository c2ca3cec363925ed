#pragma once

#include "detect/candidate.hpp"
#include "detect/search_plan.hpp"
#include "dimtarget/adaptive.hpp"
#include "image/pyramid.hpp"

namespace dimtarget {

/// The search with a predictor or a threshold of the user's: the residual is correlated with the target's
/// shape, and the threshold judges the result pixel by pixel. Copies of both carry on from frame to frame.
class ResidualSearch {
 public:
  explicit ResidualSearch(const SearchPlan& plan);

  Candidates run(const Pyramid& pyramid, const SearchPlan& plan, double least_score, Summary& summary);

 private:
  struct Judge {
    Image shape;
    float sigma, sign;
    std::unique_ptr<Threshold> threshold;
    std::optional<predictors::TrainingChannel> channel;
  };

  std::unique_ptr<Predictor> predictor_;
  std::vector<Judge> judges_;
};

}  // namespace dimtarget
