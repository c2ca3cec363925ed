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
  float imbalance = 0;    ///< the log of the energy above 0 over that below, in all its own cells
  float excess = 0;       ///< 1 - (the mean magnitude over that of normal values); long tails raise it
  float normality = 0;    ///< from 0 to 1: how well it passes for Gaussian noise of one size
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
  Index index_at(Index row, Index col) const {
    return std::clamp<Index>(row >> row_shift_, 0, down_ - 1) * across_ +
           std::clamp<Index>(col >> col_shift_, 0, across_ - 1);
  }

  Index size() const { return std::ssize(regions_); }
  const Region& operator[](Index i) const { return regions_[i]; }

  // One value for each region.
  const Plane<float>& deviations() const { return deviations_; }
  const Plane<float>& tops(float sign) const { return tops_[side_of(sign)]; }

  /// The last region of a row or column takes what is left over.
  Rect cells_of(Index i) const;
  Index across() const { return across_; }

  /// Whole rows of regions, in parts that are worth a task.
  Tiling bands() const { return {down_, across_, std::max<Index>(128 / across_, 1), across_}; }

 private:
  void measure_row(const Cells& cells, Index row, Resolution resolution);
  Region pooled(Index row, Index col) const;

  Rect cells_;
  int row_shift_ = 0, col_shift_ = 0;  // log2 of the sides of a region
  Index down_ = 1, across_ = 1;
  std::vector<Region> own_, regions_;
  Plane<float> deviations_;
  std::array<Plane<float>, 2> tops_;
};

}  // namespace dimtarget
