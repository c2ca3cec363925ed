#include "image/read.hpp"

#include "image/kernels.hpp"
#include "image/plane.hpp"

namespace dimtarget {

Image to_image(const ImageView& view) {
  Image image({view.rows, view.cols});
  image_kernels().convert(view, 0, 1, rows_of(image));
  return image;
}

void read_mirrored(const ImageView& view, const Rect& area, Sink to) {
  const auto convert = image_kernels().convert;
  const Index top = std::max<Index>(area.row, 0);
  const Index bottom = std::min(area.row + area.rows, view.rows);
  const Index left = std::max<Index>(area.col, 0);
  const Index right = std::min(area.col + area.cols, view.cols);

  const auto read_rows = [&](Index from_row, Index to_row, Index rows) {
    const auto read = [&](Index from_col, Index to_col, Index cols) {
      convert(view.crop(from_row, from_col, rows, cols), 0, 1, to.at(to_row - area.row, to_col - area.col));
    };
    read(left, left, right - left);
    for (Index c = area.col; c < left; ++c) read(mirror(c, view.cols), c, 1);
    for (Index c = right; c < area.col + area.cols; ++c) read(mirror(c, view.cols), c, 1);
  };
  read_rows(top, top, bottom - top);
  for (Index r = area.row; r < top; ++r) read_rows(mirror(r, view.rows), r, 1);
  for (Index r = bottom; r < area.row + area.rows; ++r) read_rows(mirror(r, view.rows), r, 1);
}

}  // namespace dimtarget
