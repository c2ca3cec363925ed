#pragma once

#include "image/pyramid.hpp"

namespace dimtarget {

/// No spike scores more than this unless the user asks for such points: the default pfa reports it, below any
/// clear target.
inline constexpr float kHighestSpikeScore = 6.05f;

/// Whether the brightest pixel at a position stands alone, narrower than any optics would make a point.
bool is_spike(const Level& frame, double row, double col, float sign);

}  // namespace dimtarget
