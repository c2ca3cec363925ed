#pragma once

#include "detect/candidate.hpp"
#include "detect/spot_fit.hpp"
#include "dimtarget/detection.hpp"
#include "image/disc_index.hpp"

namespace dimtarget {

/// Turns candidates into one measured row for each target. A row depends only on stronger candidates, so a
/// stricter threshold gives the first rows of the same table.
class Targets {
 public:
  /// `frame` is where rows get their flags.
  explicit Targets(const Level& frame) : frame_(frame) {}

  /// Measures the candidates in `image`. One that lies on an earlier target can only raise its score.
  void add(const Pyramid& image, Candidates candidates, Threads threads);

  /// Strongest first.
  std::vector<Detection> rows() &&;

 private:
  /// The row that a candidate at this position is part of.
  std::optional<Index> owner(double row, double col, const Candidate& candidate) const;
  bool absorb(double row, double col, const Candidate& candidate);
  void add_row(const Spot& spot, const Candidate& candidate, double unit);
  bool is_clipped(const Rect& core, float sign);

  const Level& frame_;
  std::vector<Detection> rows_;
  DiscIndex reaches_;
  std::optional<float> extremes_[2];  // the frame's lowest and highest value, times the sign
};

}  // namespace dimtarget
