#pragma once

#include "detect/background.hpp"
#include "detect/candidate.hpp"
#include "detect/search_plan.hpp"

namespace dimtarget {

/// Runs the statistics over one two-dimensional image. It keeps its buffers for the next.
class PlaneSearch {
 public:
  /// The peaks that score `least_score` or more. Sets what `summary` says of the background.
  Candidates run(const Pyramid& pyramid, const SearchPlan& plan, double least_score, Summary& summary);

 private:
  /// Computes each level's contrast. A level can be steady only if the finer ones are.
  std::vector<std::optional<SteadyLevel>> study_levels(const Pyramid& pyramid, const SearchPlan& plan,
                                                       float sign);

  std::vector<ContrastMap> maps_;
};

}  // namespace dimtarget
