#pragma once

#include "dimtarget/image.hpp"
#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

struct ImageKernels {
  /// to = (from - offset) * scale. The subtraction keeps the pixels' precision if `offset` is one of them.
  void (*convert)(const ImageView& from, double offset, double scale, Sink to);

  /// to[r][c] = sum of weights[i][j] * from[r + i][c + j], for weights of the given height and width.
  void (*correlate)(Source from, Source weights, Index height, Index width, Sink to, Index rows, Index cols);
};

inline const ImageKernels& image_kernels() { return simd::kernels<ImageKernels>(); }

}  // namespace dimtarget
