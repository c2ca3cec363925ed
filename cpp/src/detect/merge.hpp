#pragma once

#include "dimtarget/detection.hpp"

namespace dimtarget {

/// How far from a target other peaks are its own. Filters ring it with lobes of the other sign.
inline double reach_of(const Detection& target, bool same_sign) {
  const double sigma = target.size / kWidthPerSigma;
  return same_sign ? 1 + 2 * sigma : 3 + 4 * sigma;
}

void sort_by_score(std::vector<Detection>& rows);

/// Adds the rows of another search of the same image. One that lies on a target in `rows` only raises its
/// score.
void add_unless_present(std::vector<Detection>& rows, const std::vector<Detection>& more);

/// Drops each row that has a stronger one close by, within `planes`, or `lobe_planes` if it may be a side
/// lobe. Dropped rows still count, so that a long target is reported once.
void merge_across_planes(std::vector<Detection>& rows, double planes, double lobe_planes);

}  // namespace dimtarget
