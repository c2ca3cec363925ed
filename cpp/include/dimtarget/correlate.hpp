#pragma once

#include "dimtarget/image.hpp"

namespace dimtarget::filters {

/// out(r, c) = sum of kernel(i, j) * image(r + i - kernel.rows() / 2, c + j - kernel.cols() / 2).
/// The image is mirrored at its borders, without repeating the edge pixel.
Image correlate(const ImageView& image, const Image& kernel, Threads threads = {});

}  // namespace dimtarget::filters
