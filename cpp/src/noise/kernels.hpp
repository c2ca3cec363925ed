#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

inline constexpr Index kCell = 4;  ///< the side of the cells that summarise a filter's output

/// Clutter that could pass for a target has its sign. A target's own side lobes have the other, and count for
/// less.
inline constexpr float kOtherSideWeight = 0.2f;

/// The planes of a Cells object from one cell on. Side 0 is that of positive values, and side 1 of negative.
template <class T>
struct CellRows {
  Rows<T> peak[2];    ///< the largest magnitude on each side
  Rows<T> energy[2];  ///< the sum of squares on each side
  Rows<T> magnitude;  ///< the sum of magnitudes
  Rows<T> valid;      ///< the number of pixels
};

/// Sums over a square ring of cells.
struct RingSums {
  float energy[2], valid;
  float peak[2];  ///< the largest
};

/// Sums down each column of cells, over the cells that count.
struct ColumnSums {
  float *cells, *peak[2], *energy[2];
  float *pixels, *magnitude;  ///< of quiet cells only
  float* inverse_root;        ///< 1 / sqrt(the energy of a pixel); of all cells only
  float* top[2];              ///< the highest peak, and no sum; of all cells only
};

struct NoiseKernels {
  /// The 3 x 3 binomial mean less the 7 x 7 mean.
  void (*contrast)(Source pixels, Sink to, Index rows, Index cols);

  /// Second differences along the chosen axes, scaled so that white noise keeps its variance.
  void (*second_difference)(Source pixels, bool down, bool across, Sink to, Index rows, Index cols);

  /// Fills all planes but `valid`. `rows` and `cols` count cells.
  void (*summarise_cells)(Source values, const CellRows<float>& cells, Index rows, Index cols);

  /// Over the cells whose peaks add up to more than `flat`. `floor` is added to the energy of a pixel.
  void (*sum_all_cells)(const CellRows<const float>& cells, Index rows, Index cols, float flat, float floor,
                        const ColumnSums& sums);

  /// Over those of them that have no peak above the column's `limit` within one cell.
  void (*sum_quiet_cells)(const CellRows<const float>& cells, Index rows, Index cols, float flat,
                          const float* limit, const ColumnSums& sums);

  /// The columns of one row of cells whose peak on `side` reaches `least`, and whose squared peak reaches
  /// `sieve` times the clutter's energy in the ring two cells away.
  Index (*find_outstanding)(const CellRows<const float>& cells, Index cols, int side, const float* least,
                            const float* sieve, Index* found);

  /// Over the cells within `outer` of the first, less those within `inner`; with -1, none are left out.
  RingSums (*sum_ring)(const CellRows<const float>& centre, int outer, int inner);
};

inline const NoiseKernels& noise_kernels() { return simd::kernels<NoiseKernels>(); }

}  // namespace dimtarget
