#pragma once

#include <span>

#include "dimtarget/threshold.hpp"
#include "match/candidate.hpp"
#include "match/matched_filter.hpp"
#include "noise/noise_map.hpp"

namespace dimtarget {

/// The search of one level for a known shape: correlate the predictor's errors with the target's, and measure
/// the noise in the result. It keeps its buffers for the next image.
class MatchScan {
 public:
  struct Task {
    const NoiseMap& noise;
    int depth;
    const Residual& residual;
    const MatchedFilter& filter;
    std::span<const float> signs;
    Gate gate;
    ClutterWeights weights;
    bool keep_images;  ///< for `heights` and `judge`
    Threads threads;
  };

  Candidates run(const Task& task);

  /// The noise in the response at a pixel of the level.
  Noise noise_at(const Task& task, Index row, Index col, float sign) const;

  /// Every pixel's response to a target of the given sign: over the noise where that rules, and else over the
  /// clutter.
  void heights(const Task& task, float sign, Plane<float>& heights) const;

  /// Lets a Threshold object say how rare the responses of one sign's peaks are. `rate` is the one asked for.
  void judge(const Task& task, float sign, Threshold& threshold, double rate, Candidates& peaks) const;

  const Regions& regions() const { return regions_; }

 private:
  void scan(const Task& task, const Rect& tile, Candidates& found);

  Cells cells_;
  Regions regions_;
  Plane<float> response_, over_clutter_;
};

/// What MatchKernels::find_peaks finds, until this thread's next call.
std::span<const Index> peaks_in_row(Source response, const float* heights, Index cols, float sign,
                                    float gate);

}  // namespace dimtarget
