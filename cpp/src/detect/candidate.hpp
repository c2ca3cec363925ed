#pragma once

#include <vector>

namespace dimtarget {

/// A peak of one of the statistics. Several may lie on one target.
struct Candidate {
  double row = 0;  ///< in pixels of the frame
  double col = 0;
  float score = 0;
  float statistic = 0;
  float sigma = 0;  ///< the deviation of the Gaussian spot that the statistic is matched to, in pixels
  float sign = 1;   ///< -1 for a dark target
  float position_error = 0;  ///< 0 if the position is still to be measured
};

using Candidates = std::vector<Candidate>;

}  // namespace dimtarget
