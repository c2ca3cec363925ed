#pragma once

#include "image/parallel.hpp"
#include "noise/cells.hpp"

namespace dimtarget {

/// A filter's output in about 32 x 32 pixels of a level, and in the like regions around them. Only the quiet
/// cells count: those away from any peak that noise would not make.
struct Region {
  float deviation = 0;
  float samples = 0;      ///< the pixels that it was measured on
  float quiet_share = 0;  ///< of the region's own cells
  float alike_share = 0;  ///< of the regions around, those of about the same deviation
  float skew = 0;         ///< the log of the cells' highest values over their lowest; spots raise it
  float excess = 0;       ///< 1 - (the mean magnitude over that of normal values); long tails raise it

  /// From 0 to 1: how well the output passes for Gaussian noise of one size.
  float normality() const;
};

/// What cannot be told from a flat area or from a single count, in a filter's output.
struct Resolution {
  float least_variance = 0;
  float quantum = 0;
};

/// Measures a filter's output region by region, so that nothing far from a place changes what holds there.
class Regions {
 public:
  void measure(const Level& level, const Cells& cells, Resolution resolution, Threads threads);

  /// The region that holds a pixel of the level, or the nearest.
  const Region& at(Index row, Index col) const { return regions_[index_at(row, col)]; }
  Index index_at(Index row, Index col) const;

  Index size() const { return std::ssize(regions_); }
  const Region& operator[](Index i) const { return regions_[i]; }

  /// The last region of a row or column takes what is left over.
  Rect cells_of(Index i) const;
  Index across() const { return across_; }

 private:
  void measure_row(const Cells& cells, Index row, Resolution resolution);
  Region pooled(Index row, Index col) const;

  Rect cells_;
  Index height_ = 1, width_ = 1;  // of a region, in cells
  Index down_ = 1, across_ = 1;
  std::vector<Region> own_, regions_;
};

}  // namespace dimtarget
