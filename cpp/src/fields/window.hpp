#pragma once

#include "dimtarget/array.hpp"

namespace dimtarget::fields {

/// The weighted sum over a centred window whose weights are down[i] * across[j]. Outside the image lies 0.
Image window_sum(const Image& image, const std::vector<float>& down, const std::vector<float>& across,
                 Threads threads);

/// The mean over the part of a centred square that lies in the image. The side is odd.
Image window_mean(const Image& image, int side, Threads threads);

}  // namespace dimtarget::fields
