#pragma once

#include "detect/kernels.hpp"
#include "detect/rates.hpp"
#include "image/pyramid.hpp"

namespace dimtarget {

inline Rect pixels_of(const Rect& cells) {
  return {kCell * cells.row, kCell * cells.col, kCell * cells.rows, kCell * cells.cols};
}

/// The contrast of one level: each pixel's 3 x 3 neighbourhood, smoothed, less the mean of its 7 x 7 window.
/// It answers to blobs of any shape. Only a summary of each cell is stored, since few pixels need more.
class ContrastMap {
 public:
  static constexpr Index kCellMargin = 6;
  static constexpr double kPeakWeight = 0.25 - 1.0 / 49;
  static constexpr double kNoiseGain = 36.0 / 256 - 1.0 / 49;  // the sum of the squared weights

  /// `level` must outlive the map's use. `sign` is -1 for dark targets.
  void compute(const Level& level, float sign, Threads threads);

  /// Covers `window` with the contrast, which is damped beside missing pixels and 0 on them.
  void read(const Rect& window, Patch& contrast) const;

  /// The energy of a pixel, on average over the cells that are two away from a cell.
  float energy_around(Index cell_row, Index cell_col) const;

  /// The largest of sign * contrast within two cells.
  float extreme_near(Index cell_row, Index cell_col, float sign) const;

  /// How much of a cell's contrast in the direction of `sign` may be the side lobe of a spot of the other
  /// sign.
  double side_lobe(Index cell_row, Index cell_col, float sign, double noise_deviation) const;

  const Level& level() const { return *level_; }
  float sign() const { return sign_; }
  Rect cells() const { return {0, 0, high.rows(), high.cols()}; }

  // One value for each cell, and 0 in the margin.
  Plane<float> high, low, energy;
  Plane<float> valid;          ///< how many of its pixels are
  std::vector<float> samples;  ///< the contrast at one pixel; 0 if that is missing or the cell is flat

 private:
  void filter(const Rect& window, Patch& contrast) const;
  void damp(Patch& contrast) const;
  void summarise(const Rect& tile);

  const Level* level_ = nullptr;
  float sign_ = 1;
};

}  // namespace dimtarget
