#pragma once

#include "image/pyramid.hpp"

namespace dimtarget {

/// Copies `image` to `even` without what its sensor prints on it: a colour mosaic, and the offsets of rows
/// and of columns. Returns false, and does nothing, if it shows none of them.
bool remove_patterns(const Pyramid& image, Pyramid& even, Threads threads);

}  // namespace dimtarget
