#include "dimtarget/correlate.hpp"

#include "image/kernels.hpp"
#include "image/plane.hpp"
#include "image/read.hpp"
#include "image/require.hpp"

namespace dimtarget::filters {

Image correlate(const ImageView& image, const Image& kernel, Threads threads) {
  require(kernel.shape().size() == 2 && !kernel.empty(), "the kernel must be 2-D and not empty");
  const Index height = kernel.rows();
  const Index width = kernel.cols();
  Image result({image.rows, image.cols});
  for_each_tile({image.rows, image.cols}, threads, [&](const Rect& tile) {
    const Rect area{tile.row - height / 2, tile.col - width / 2, tile.rows + height - 1,
                    tile.cols + width - 1};
    thread_local Plane<float> pixels;
    pixels.reshape(area.rows, area.cols);
    read_mirrored(image, area, pixels.at(0, 0));
    image_kernels().correlate(pixels.at(0, 0), rows_of(kernel), height, width,
                              rows_of(result).at(tile.row, tile.col), tile.rows, tile.cols);
  });
  return result;
}

}  // namespace dimtarget::filters
