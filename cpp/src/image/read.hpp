#pragma once

#include "dimtarget/image.hpp"
#include "image/parallel.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

inline Source rows_of(const Image& image) { return {image.data(), image.cols()}; }
inline Sink rows_of(Image& image) { return {image.data(), image.cols()}; }

/// Converts `area`, which overlaps the view, to floats. What lies outside the view is its mirror image.
void read_mirrored(const ImageView& view, const Rect& area, Sink to);

}  // namespace dimtarget
