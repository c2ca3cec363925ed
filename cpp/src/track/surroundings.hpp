#pragma once

#include "track/scene_model.hpp"
#include "track/sighting.hpp"

namespace dimtarget {

/// Fills in how the row stands out from the frame around it, and from the scene, which has just learnt
/// `frame`.
void note_surroundings(const Pyramid& frame, const SceneModel& scene, Sighting& sighting);

}  // namespace dimtarget
