#pragma once

#include "track/association.hpp"

namespace dimtarget {

/// An object that comes near shows its parts, such as wings and motors, as peaks of their own. Joins each to
/// the row of the body that it moves with, and takes it out of `sightings` and `association`. The tracks of
/// parts are marked as lost. A body's row keeps its own `size`; its `length` spans the parts.
void join_parts(std::vector<Sighting>& sightings, Association& association, std::span<Follower> followers);

}  // namespace dimtarget
