#pragma once

#include "detect/background.hpp"
#include "detect/candidate.hpp"
#include "detect/residual_search.hpp"

namespace dimtarget {

/// How high the first matched filter stands at every pixel, in deviations, for targets of one sign.
struct HeightMap {
  Plane<float> heights;
  double pitch = 1;  ///< pixels of the frame in one of the map
  float sigma = 0, sign = 1;
  std::optional<Noise> noise;  ///< none in clutter
};

/// Runs the statistics over one two-dimensional image. It keeps its buffers for the next.
class PlaneSearch {
 public:
  /// The peaks that score `least_score` or more. Sets what `summary` says of the background. Fills `maps`,
  /// if given, with one map for each sign. The plan's review applies only if `reviewed`.
  Candidates run(const Pyramid& pyramid, const SearchPlan& plan, double least_score, Summary& summary,
                 std::vector<HeightMap>* maps = nullptr, bool reviewed = true);

 private:
  std::vector<ContrastMap> maps_;
  std::optional<ResidualSearch> own_stages_;
};

}  // namespace dimtarget
