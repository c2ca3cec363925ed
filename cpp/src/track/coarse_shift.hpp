#pragma once

#include "image/pyramid.hpp"
#include "track/motion.hpp"

namespace dimtarget {

/// The depth at which a frame is small enough to try every shift.
int coarse_depth(Index rows, Index cols);

/// The whole shift of the level, up to 30% of each side, that best matches `before` to `now`, in pixels of
/// the frame. It is 0 if none stands out from chance.
Point coarse_shift(const Level& before, const Level& now);

}  // namespace dimtarget
