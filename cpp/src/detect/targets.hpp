#pragma once

#include "detect/candidate.hpp"
#include "dimtarget/detection.hpp"
#include "image/pyramid.hpp"

namespace dimtarget {

/// One measured row for each target, strongest first. A row depends only on stronger candidates, so a
/// stricter threshold gives the first rows of the same table.
std::vector<Detection> resolve_targets(const Pyramid& pyramid, Candidates candidates, Threads threads);

}  // namespace dimtarget
