#pragma once

#include "dimtarget/tracks.hpp"
#include "model/archive.hpp"

namespace dimtarget {

/// Brings everything in `track` but its velocity up to date with a later row.
void record(Track& track, const Detection& row);

void archive_fields(model::Archive& archive, Track& track);
void archive_fields(model::Archive& archive, Detection& row);

}  // namespace dimtarget
