#pragma once

#include "dimtarget/fields_scene.hpp"

namespace dimtarget::fields {

/// The seed's channels in a scene. The textures take those from kTextures on.
enum SceneChannel : std::uint32_t { kNoise, kCamera, kSensor, kTraffic, kTextures };

/// What the camera looks at. Each picture is centred on the frame of the unmoved camera.
struct Landscape {
  Image far;
  Image near;     ///< empty without a foreground
  Image opacity;  ///< of `near`
};

Landscape paint_landscape(Index rows, Index cols, const SceneOptions& options, Threads threads);

}  // namespace dimtarget::fields
