#pragma once

#include "objects/spot_fit.hpp"

namespace dimtarget {

/// A round fit sees only a part of a bar, a cross or a ring. If `spot` lies on such an object, which has a
/// clear outline of its own, this measures the whole by the pixels that are joined to it.
std::optional<Spot> trace_object(const Level& frame, const Spot& spot, float sign);

}  // namespace dimtarget
