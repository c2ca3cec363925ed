#pragma once

#include "image/patch.hpp"
#include "track/motion.hpp"

namespace dimtarget {

/// The pixels of `window` whose position plus `offset` can be interpolated in an image of this `area`.
Rect reachable(const Rect& window, const Rect& area, Point offset);

/// Sets `window` of `to` to gain * `from` at each position plus `offset`, by Lagrange interpolation on 6 x 6
/// pixels. The window must be reachable, but for one pixel all round, and `from` needs a margin of 4.
void resample(const Plane<float>& from, const Rect& window, Point offset, float gain, Patch& to);

}  // namespace dimtarget
