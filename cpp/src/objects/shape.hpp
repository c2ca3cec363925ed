#pragma once

#include "objects/spot_fit.hpp"

namespace dimtarget {

/// Fits an elliptical Gaussian on a sloping background at the spot's centre. The fainter the spot is, the
/// nearer the result stays to the spot's own size and shape.
Extent extent_of(const Pyramid& pyramid, const Spot& spot, float sign);

}  // namespace dimtarget
