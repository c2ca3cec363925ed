#pragma once

#include "image/pyramid.hpp"

namespace dimtarget {

/// No spike scores more than this unless the user asks for such points: the default pfa reports it, below any
/// clear target.
inline constexpr float kHighestSpikeScore = 6.05f;

/// A Gaussian spot of deviation 0.48 pixels gives its neighbours this share of its height, at the least.
inline constexpr float kNeighbourShare = 0.115f;

/// How far a pixel, and the mean of its nearest neighbours, stand above the pixels next beyond those.
struct Rise {
  float top = 0, neighbours = 0;
};

Rise rise_at(const Level& frame, Index row, Index col);

/// Whether the brightest pixel at a position stands alone, narrower than any optics would make a point.
bool is_spike(const Level& frame, double row, double col, float sign);

}  // namespace dimtarget
