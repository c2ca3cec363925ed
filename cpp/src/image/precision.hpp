#pragma once

#include <optional>

#include "dimtarget/image.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

/// The median of a sample of the positive, finite values; 1 if there are none.
double typical_variance(const ImageView& variance);

/// One over the deviation of each pixel, scaled so that a variance of `typical` has 1. NaN where the pixel is
/// masked, or its variance is not positive and finite.
Image precision_of(const ImageView& variance, double typical, const std::optional<ImageView>& mask = {});

/// Draws each pixel that is far noisier than those on both sides of it towards their mean, until it is as
/// precise as they are. Steps that know nothing of variances, such as registration, are then safe from it.
void tame_noisy_pixels(Sink pixels, Image& precision);

}  // namespace dimtarget
