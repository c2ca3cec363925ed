#pragma once

#include <cmath>

#include "objects/spot_fit.hpp"

namespace dimtarget {

/// The false alarms that one search may have.
struct Budget {
  double least_score;
  double share = 1;  ///< of the frame's, if other searches have the rest

  /// The search's own scores are for the whole of them.
  double own_least() const { return least_score - std::log10(share); }
  double final_score(double own) const { return own + std::log10(share); }
};

/// The objects at a candidate: mostly one, two if it is a blend, and none if a fit finds nothing there.
std::vector<Spot> measure(const Pyramid& image, const Candidate& candidate);

/// Turns candidates into one measured row for each object.
class Objects {
 public:
  /// `frame` is where rows get their flags.
  Objects(const Level& frame, Budget budget) : frame_(frame), budget_(budget) {}

  /// Measures the candidates in `image`. One that lies on an earlier object can only raise its score.
  void add(const Pyramid& image, Candidates candidates, bool demote_spikes, Threads threads);

  /// Strongest first.
  std::vector<Detection> rows() &&;

 private:
  std::optional<Detection> row_for(const Spot& spot, const Candidate& candidate, double unit);
  bool is_clipped(const Rect& core, float sign);

  const Level& frame_;
  Budget budget_;
  ObjectList list_;
  std::optional<float> extremes_[2];  // the frame's lowest and highest value, times the sign
};

}  // namespace dimtarget
