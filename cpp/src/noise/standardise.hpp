#pragma once

#include "noise/noise_law.hpp"

namespace dimtarget {

/// Changes the finest level of `image` so that its noise is close to Gaussian, and of one size. A variance
/// map takes the place of the photons' law. Returns false, and does nothing, if there is no need.
bool standardise(const Pyramid& image, const NoiseLaw& law, Pyramid& standard, Threads threads);

}  // namespace dimtarget
