#pragma once

#include <optional>

#include "dimtarget/image.hpp"

namespace dimtarget {

/// One over the deviation of each pixel, scaled so that a typical pixel has 1. NaN where the pixel is masked,
/// or its variance is not positive and finite.
Image precision_of(const ImageView& variance, const std::optional<ImageView>& mask = {});

}  // namespace dimtarget
