#include "detect/contrast_map.hpp"

#include "image/parallel.hpp"

namespace dimtarget {
namespace {

constexpr Index kReach = 3;
constexpr Index kSide = 2 * kReach + 1;
constexpr float kFlat = 1e-3f;  // in units: no more than rounding

/// The pixel that stands for a cell. In a thin level it is the first, where the mirror makes the noise
/// largest.
Index sampled(Index cell, Index length) {
  return std::min(kCell * cell + (length < 2 * kCell ? 0 : 2), length - 1);
}

}  // namespace

void ContrastMap::filter(const Rect& window, Patch& contrast) const {
  const Rect inside = window & level_->area();
  contrast.cover(window);
  contrast.zero_outside(inside);
  detect_kernels().contrast(level_->pixels.at(inside.row, inside.col), sign_,
                            contrast.at(inside.row, inside.col), inside.rows, inside.cols);
}

// Half an edge or a slope looks like a blob, and real frames have odd first rows. Damping the contrast at
// the border finds about 7% more of the real targets at the same false-alarm rate.
void ContrastMap::damp(Patch& contrast) const {
  const Rect area = level_->area();
  const float most = level_->largest_overlap(kSide);
  static const Image down({kSide, 1}, 1), across({1, kSide}, 1);
  level_->for_each_part_near_missing(contrast.area() & area, kReach, [&](const Rect& part) {
    thread_local Patch validity, columns, count;
    level_->read_validity(part.grown(kReach), validity);
    columns.cover({part.row, part.col - kReach, part.rows, part.cols + 2 * kReach});
    correlate_centred(validity, down, columns.area(), columns);
    count.cover(part);
    correlate_centred(columns, across, part, count);
    for (Index r = part.row; r < part.bottom(); ++r) {
      const float* __restrict is_valid = validity.at(r, part.col).data;
      const float* __restrict present = count.at(r, part.col).data;
      float* __restrict out = contrast.at(r, part.col).data;
      for (Index c = 0, cols = part.cols; c < cols; ++c) {
        out[c] *= is_valid[c] * std::max(1 - 2.2f * (1 - present[c] / most), 0.35f);
      }
    }
  });
}

void ContrastMap::read(const Rect& window, Patch& contrast) const {
  filter(window, contrast);
  damp(contrast);
}

float ContrastMap::energy_around(Index cell_row, Index cell_col) const {
  float total = 0, count = 0;
  Rect::around(cell_row, cell_col, 2)
      .for_each_part_outside(Rect::around(cell_row, cell_col, 1), [&](const Rect& part) {
        part.for_each([&](Index r, Index c) { total += energy[r][c], count += valid[r][c]; });
      });
  return total / std::max(count, 1.0f);
}

float ContrastMap::extreme_near(Index cell_row, Index cell_col, float sign) const {
  const Plane<float>& cells = sign > 0 ? high : low;
  float extreme = 0;
  Rect::around(cell_row, cell_col, 2).for_each([&](Index r, Index c) {
    extreme = std::max(extreme, sign * cells[r][c]);
  });
  return extreme;
}

// A spot's contrast is about 5 times its side lobes. Noise alone reaches about 3 deviations.
double ContrastMap::side_lobe(Index cell_row, Index cell_col, float sign, double noise_deviation) const {
  return std::max(extreme_near(cell_row, cell_col, -sign) - 3 * noise_deviation, 0.0) / 4.5;
}

void ContrastMap::summarise(const Rect& tile) {
  thread_local Patch contrast;
  const Rect area = level_->area(), window = pixels_of(tile), inside = window & area;
  const bool whole = level_->count_valid(inside) == inside.area();
  const auto samples_of = [&](Index r) { return samples.data() + r * high.cols(); };
  filter(window, contrast);
  for (Index r = tile.row; r < tile.bottom(); ++r) {
    const Index row = sampled(r, area.rows);
    const float* values = contrast.at(row, window.col).data;
    float *sample = samples_of(r), *count = valid[r];
    for (Index c = tile.col; c < tile.right(); ++c) sample[c] = values[sampled(c, area.cols) - window.col];
    std::fill_n(count + tile.col, tile.cols, kCell * std::min(kCell, area.rows - kCell * r));
    for (Index c = whole ? tile.right() - 1 : tile.col; c < tile.right(); ++c) {
      count[c] = level_->count_valid(pixels_of({r, c, 1, 1}));
      if (level_->missing[row][sampled(c, area.cols)]) sample[c] = 0;
    }
  }
  damp(contrast);
  const auto at = [&](Plane<float>& plane) { return plane.at(tile.row, tile.col); };
  detect_kernels().summarise_cells(contrast.at(window.row, window.col), {at(high), at(low), at(energy)},
                                   tile.rows, tile.cols);
  for (Index r = tile.row; r < tile.bottom(); ++r) {
    const float *top = high[r], *bottom = low[r];
    float* sample = samples_of(r);
    for (Index c = tile.col, end = tile.right(); c < end; ++c) sample[c] *= top[c] - bottom[c] > kFlat;
  }
}

void ContrastMap::compute(const Level& level, float sign, Threads threads) {
  level_ = &level;
  sign_ = sign;
  const Index rows = round_up(level.area().rows, kCell) / kCell,
              cols = round_up(level.area().cols, kCell) / kCell;
  for (Plane<float>* plane : {&high, &low, &energy, &valid})
    plane->reshape_with_zero_margin(rows, cols, kCellMargin);
  samples.resize(rows * cols);
  for_each_tile({rows, cols, 8, 256}, threads, [&](const Rect& tile) { summarise(tile); });
}

}  // namespace dimtarget
