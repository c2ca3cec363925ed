#include "noise/cells.hpp"

namespace dimtarget {

void Cells::reshape(const Level& level, Index margin) {
  const Index rows = round_up(level.area().rows, kCell) / kCell,
              cols = round_up(level.area().cols, kCell) / kCell;
  for (Plane<float>* plane : {&peak_[0], &peak_[1], &energy_[0], &energy_[1], &magnitude_, &valid_})
    plane->reshape_with_zero_margin(rows, cols, margin);
}

CellRows<const float> Cells::at(Index row, Index col) const {
  const auto from = [&](const Plane<float>& plane) { return plane.at(row, col); };
  return {
      {from(peak_[0]), from(peak_[1])}, {from(energy_[0]), from(energy_[1])}, from(magnitude_), from(valid_)};
}

void Cells::summarise(const Level& level, const Rect& tile, Patch& values, Index spread) {
  const Rect cells{tile.row / kCell, tile.col / kCell, round_up(tile.rows, kCell) / kCell,
                   round_up(tile.cols, kCell) / kCell};
  const auto from = [&](Plane<float>& plane) { return plane.at(cells.row, cells.col); };
  const auto summarise = [&](const Patch& pixels, Plane<float>& magnitude) {
    noise_kernels().summarise_cells(
        pixels.at(tile.row, tile.col),
        {{from(peak_[0]), from(peak_[1])}, {from(energy_[0]), from(energy_[1])}, from(magnitude), {}},
        cells.rows, cells.cols);
  };
  values.zero_outside(level.area());
  const Rect reached = tile.grown(spread) & level.area();
  if (level.count_valid(reached) == reached.area()) {
    for (Index r = cells.row; r < cells.bottom(); ++r) {
      const Index height = std::min(kCell, tile.bottom() - kCell * r);
      std::fill_n(valid_[r] + cells.col, cells.cols, height * kCell);
      valid_[r][cells.right() - 1] = height * (tile.right() - kCell * (cells.right() - 1));
    }
  } else {
    thread_local Patch validity;
    level.read_validity(pixels_of(cells), validity, spread);
    summarise(validity, valid_);
    for (Index r = tile.row; r < tile.bottom(); ++r) {
      float* row = values.at(r, tile.col).data;
      std::transform(row, row + tile.cols, validity.at(r, tile.col).data, row, std::multiplies{});
    }
  }
  summarise(values, magnitude_);
}

}  // namespace dimtarget
