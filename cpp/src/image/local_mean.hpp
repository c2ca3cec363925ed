#pragma once

#include "dimtarget/array.hpp"

namespace dimtarget {

/// The mean around each value, weighted by `down` along columns and `across` along rows, with mirrored
/// borders. NaN values are left out of their neighbours' means, and stay NaN.
Image local_mean(const Image& image, const Image& down, const Image& across, Threads threads);

/// The same for a square of equal weights.
Image local_mean(const Image& image, Index side, Threads threads);

}  // namespace dimtarget
