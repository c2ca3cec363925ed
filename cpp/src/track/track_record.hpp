#pragma once

#include "dimtarget/tracks.hpp"

namespace dimtarget {

/// Brings everything in `track` but its velocity up to date with a later row.
void record(Track& track, const Detection& row);

}  // namespace dimtarget
