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
  float position_error = 0;       ///< 0 if the position is still to be measured
  float amplitude = 0, flux = 0;  ///< 0 if they are still to be measured
  int depth = 0;                  ///< of the level that it was found on
  bool matched = false;           ///< by a matched filter, and not by contrast
  bool in_clutter = false;        ///< scored by the curve for clutter, and not for Gaussian noise
};

using Candidates = std::vector<Candidate>;

}  // namespace dimtarget
