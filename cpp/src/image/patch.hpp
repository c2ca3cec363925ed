#pragma once

#include "image/kernels.hpp"
#include "image/plane.hpp"
#include "image/read.hpp"
#include "image/rect.hpp"

namespace dimtarget {

/// Scratch values for a rectangle of an image, indexed by the image's own rows and columns.
class Patch {
 public:
  /// Returns where the first value goes. The values are unspecified.
  Sink cover(const Rect& area) {
    area_ = area;
    first_col_ = area.col & -kMaxLanes;  // so that the image's aligned columns are aligned here too
    values_.reshape(area.rows, area.right() - first_col_);
    return at(area.row, area.col);
  }

  const Rect& area() const { return area_; }
  Sink at(Index row, Index col) { return values_.at(row - area_.row, col - first_col_); }
  Source at(Index row, Index col) const { return values_.at(row - area_.row, col - first_col_); }
  float& operator()(Index row, Index col) { return *at(row, col).data; }
  float operator()(Index row, Index col) const { return *at(row, col).data; }

  void zero_outside(const Rect& kept) {
    area_.for_each_part_outside(kept, [&](const Rect& part) {
      for (Index r = part.row; r < part.bottom(); ++r) std::fill_n(at(r, part.col).data, part.cols, 0.0f);
    });
  }

 private:
  Rect area_;
  Index first_col_ = 0;
  Plane<float> values_;
};

/// Correlates `area` of `from` with weights whose centre lies on the pixel. Both images are Planes or
/// Patches.
template <class From, class To>
void correlate_centred(const From& from, const Image& weights, const Rect& area, To& to) {
  image_kernels().correlate(from.at(area.row - weights.rows() / 2, area.col - weights.cols() / 2),
                            rows_of(weights), weights.rows(), weights.cols(), to.at(area.row, area.col),
                            area.rows, area.cols);
}

/// The Gaussian of unit peak and deviation `sigma`, centred (down, across) from the middle of its window.
Image gaussian_window(Index radius, double sigma, double down = 0, double across = 0);

}  // namespace dimtarget
