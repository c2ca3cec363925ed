#pragma once

#include "dimtarget/detection.hpp"
#include "image/pyramid.hpp"

namespace dimtarget {

/// An interlaced camera takes its even and its odd lines at different times, so a fast target shows twice, as
/// two combs. Makes one row of each such pair, half way between them. `change` is the frame less the scene.
void join_fields(const Level& frame, const Level& change, std::vector<Detection>& rows);

}  // namespace dimtarget
