#include "fields/window.hpp"

#include "image/kernels.hpp"
#include "image/plane.hpp"
#include "image/read.hpp"

namespace dimtarget::fields {

// Running sums would be quicker, but one huge value would leave its rounding error in all that follows.
Image window_sum(const Image& image, const std::vector<float>& down, const std::vector<float>& across,
                 Threads threads) {
  const Index height = std::ssize(down), width = std::ssize(across);
  Image sums(image.shape());
  for_each_tile({image.rows(), image.cols()}, threads, [&](const Rect& tile) {
    const Rect area{tile.row - height / 2, tile.col - width / 2, tile.rows + height - 1,
                    tile.cols + width - 1};
    thread_local Plane<float> padded, columns;
    padded.reshape(area.rows, area.cols);
    columns.reshape(tile.rows, area.cols);
    padded.fill(0);
    const Index left = std::max<Index>(area.col, 0), right = std::min(area.col + area.cols, image.cols());
    for (Index r = std::max<Index>(area.row, 0); r < std::min(area.row + area.rows, image.rows()); ++r) {
      std::copy(image.row(r) + left, image.row(r) + right, padded[r - area.row] + left - area.col);
    }
    const auto correlate = image_kernels().correlate;
    correlate(padded.at(0, 0), {down.data(), 1}, height, 1, columns.at(0, 0), tile.rows, area.cols);
    correlate(columns.at(0, 0), {across.data(), width}, 1, width, rows_of(sums).at(tile.row, tile.col),
              tile.rows, tile.cols);
  });
  return sums;
}

Image window_mean(const Image& image, int side, Threads threads) {
  const std::vector<float> ones(side, 1);
  Image means = window_sum(image, ones, ones, threads);
  const auto inside = [reach = side / 2](int i, int n) {
    return std::min(i, reach) + 1 + std::min(n - 1 - i, reach);
  };
  const int rows = image.rows(), cols = image.cols();
  for (int r = 0; r < rows; ++r) {
    float* row = means.row(r);
    for (int c = 0; c < cols; ++c) row[c] /= inside(r, rows) * inside(c, cols);
  }
  return means;
}

}  // namespace dimtarget::fields
