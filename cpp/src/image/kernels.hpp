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

  /// Limits finite values to +-limit, in place. Returns whether all values are finite.
  bool (*clamp)(Sink values, Index rows, Index cols, float limit);

  /// The largest of sign * value.
  float (*highest)(Source values, Index rows, Index cols, float sign);

  /// The means of 2 x 2 blocks. `rows` and `cols` are those of the result.
  void (*halve)(Source from, Sink to, Index rows, Index cols);
};

inline const ImageKernels& image_kernels() { return simd::kernels<ImageKernels>(); }

}  // namespace dimtarget
