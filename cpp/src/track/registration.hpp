#pragma once

#include "dimtarget/options.hpp"
#include "image/pyramid.hpp"
#include "track/motion.hpp"

namespace dimtarget {

/// How a frame relates to the one before.
struct Alignment {
  Motion motion;   ///< exactly none unless the frames show otherwise
  float gain = 1;  ///< frame = gain * scene + level, each in its pyramid's units
  float level = 0;
  float noise = 1;       ///< the variance that is left where the match is good
  float unevenness = 0;  ///< the squared change of level that a quarter of the places exceed
  float blur = 0;        ///< the variance that details leave, over their squared gradient
  bool cut = false;      ///< the frames show different scenes

  /// Of the places that stand well above the noise, the share that the scene has too. None if they are few.
  std::optional<float> matched{};
};

/// Registers `now` to `before`, from coarse to fine. The last step uses `scene`, a cleaner version of the
/// finest level of `before`, which keeps small errors from adding up.
Alignment align(const Pyramid& before, const Plane<float>& scene, const Pyramid& now, Camera camera);

}  // namespace dimtarget
