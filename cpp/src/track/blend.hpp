#pragma once

#include <span>

#include "dimtarget/detection.hpp"

namespace dimtarget {

/// One row for an object that gave several. It has the best score; the flux, centre, length, width and angle
/// of those of `main`'s sign together; and the rest from `main`.
Detection blend(const Detection& main, std::span<const Detection> others);

}  // namespace dimtarget
