#pragma once

#include "objects/spot_fit.hpp"

namespace dimtarget {

/// A target that moves during the exposure leaves a line, of which a spot is only a piece. If `spot` lies on
/// a line with two clear ends, this measures the whole.
std::optional<Spot> trace_streak(const Level& frame, const Spot& spot, float sign);

}  // namespace dimtarget
