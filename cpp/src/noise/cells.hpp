#pragma once

#include <array>

#include "image/pyramid.hpp"
#include "noise/kernels.hpp"

namespace dimtarget {

/// The index of a sign's planes in Cells.
constexpr int side_of(float sign) { return sign < 0; }

inline Rect pixels_of(const Rect& cells) {
  return {kCell * cells.row, kCell * cells.col, kCell * cells.rows, kCell * cells.cols};
}

/// A filter's output over a level, of which only a summary of each 4 x 4 cell is stored: few pixels need
/// more.
class Cells {
 public:
  /// Cells within `margin` outside the level can be read, and are 0.
  void reshape(const Level& level, Index margin);

  /// Summarises the pixels of `tile`, which starts on a cell. `values` covers all its cells, and is set to 0
  /// on the pixels that are missing, or within `spread` of a hole.
  void summarise(const Level& level, const Rect& tile, Patch& values, Index spread = 0);

  Rect area() const { return {0, 0, valid_.rows(), valid_.cols()}; }
  CellRows<const float> at(Index row, Index col) const;
  const float* peaks(Index row, float sign) const { return peak_[side_of(sign)][row]; }

  /// Over the cells within `outer` of a cell, less those within `inner`.
  RingSums ring(Index row, Index col, int outer, int inner = -1) const {
    return noise_kernels().sum_ring(at(row, col), outer, inner);
  }

 private:
  std::array<Plane<float>, 2> peak_, energy_;
  Plane<float> magnitude_, valid_;
};

/// The root mean square of the clutter in a ring, for a target of the given sign.
inline float clutter_in(const RingSums& ring, float sign, float least_variance) {
  const float energy = ring.energy[side_of(sign)] + kOtherSideWeight * ring.energy[side_of(-sign)];
  return std::sqrt(energy / std::max(ring.valid, 1.0f) + least_variance);
}

}  // namespace dimtarget
