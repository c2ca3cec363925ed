#pragma once

#include "detect/plane_search.hpp"
#include "dimtarget/detect.hpp"

namespace dimtarget {

/// Throws unless the frame has pixels and its mask fits them.
void check_frame(const Frame& frame);

/// Completes a result whose rows still have the detector's own scores.
void finish(Result& result, const Options& options);

/// The search of one frame by itself. It keeps its buffers for the next.
class StillSearch {
 public:
  /// Loads the frame, and gives the peaks that score `least_score` or more.
  Candidates find_peaks(const Frame& frame, const SearchPlan& plan, double least_score, Summary& summary);

  const Pyramid& pyramid() const { return pyramid_; }

 private:
  Pyramid pyramid_;
  PlaneSearch search_;
};

}  // namespace dimtarget
