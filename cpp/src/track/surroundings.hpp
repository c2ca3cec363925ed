#pragma once

#include "track/scene_model.hpp"
#include "track/sighting.hpp"

namespace dimtarget {

/// Fills in how the row stands out from the frame around it, and from the scene, which has just learnt
/// `frame`.
void note_surroundings(const Pyramid& frame, const SceneModel& scene, Sighting& sighting);

/// The change is scaled down where the scene is young or rough. Undoes that in a row that was measured on it.
void restore_amplitude(const Pyramid& image, const SceneModel& scene, const Level& change, Detection& row);

}  // namespace dimtarget
