#include "noise/regions.hpp"

#include <bit>
#include <numeric>
#include <span>

#include "image/curves.hpp"

namespace dimtarget {
namespace {

constexpr int kShift = 5;   // log2 of a region's side
constexpr float kLoud = 5;  // deviations

// For Gaussian noise, 1 / mean(1 / a cell's root mean square) is about this many deviations. Unlike a mean of
// squares, it hardly moves when half the cells hold something else.
constexpr float kInverseMeanOfNoise = 0.82f;

constexpr float kMeanMagnitudeOfNoise = 0.7978846f;  // sqrt(2 / pi)

bool are_alike(const Region& a, const Region& b) {
  constexpr float kRatio = 1.35f;
  return std::max(a.deviation, b.deviation) < kRatio * std::min(a.deviation, b.deviation);
}

// `excess` has a standard error of about 0.45 / sqrt(samples). If the noise's size varies by a share s from
// pixel to pixel it is s^2 / 2, and at s = 0.12 peaks of 5 deviations come several times too often.
float normality_of(const Region& region) {
  const float error = 0.45f / std::sqrt(region.samples + 1);
  // Loud cells may be spots. If many are loud both ways, the quiet ones do not speak for the region.
  const float typical =
      std::max(ramp(region.quiet_share, 0.6f, 0.8f), ramp(std::abs(region.imbalance), 0.15f, 0.3f));
  return typical * ramp(std::abs(region.excess), 0.008f + 3 * error, 0.002f + 2.2f * error) *
         ramp(region.alike_share, 0.25f, 0.5f);
}

/// In a thin level a region is longer, and holds about as many pixels.
int shift_for(Index thickness) {
  return 2 * kShift - std::min<int>(std::bit_width<std::size_t>(thickness - 1), kShift);
}

}  // namespace

Rect Regions::cells_of(Index i) const {
  const Index row = i / across_, col = i % across_, height = (1 << row_shift_) / kCell,
              width = (1 << col_shift_) / kCell;
  return {row * height, col * width, row + 1 < down_ ? height : cells_.rows - row * height,
          col + 1 < across_ ? width : cells_.cols - col * width};
}

void Regions::measure(const Level& level, const Cells& cells, Resolution resolution, Threads threads) {
  cells_ = cells.area();
  row_shift_ = shift_for(level.area().cols);
  col_shift_ = shift_for(level.area().rows);
  const auto count = [](Index length, int shift) {
    return std::max<Index>((length + (1 << shift) / 2) >> shift, 1);
  };
  down_ = count(level.area().rows, row_shift_);
  across_ = count(level.area().cols, col_shift_);
  own_.resize(down_ * across_);
  regions_.resize(own_.size());
  for (Plane<float>* plane : {&deviations_, &tops_[0], &tops_[1]}) plane->reshape(down_, across_);
  for_each_tile(bands(), threads, [&](const Rect& band) {
    for (Index row = band.row; row < band.bottom(); ++row) measure_row(cells, row, resolution);
  });
  for_each_tile(bands(), threads, [&](const Rect& band) {
    band.for_each([&](Index row, Index col) {
      deviations_[row][col] = (regions_[row * across_ + col] = pooled(row, col)).deviation;
    });
  });
}

void Regions::measure_row(const Cells& cells, Index row, Resolution resolution) {
  const auto [floor, quantum] = resolution;
  const Index length = cells_.cols + kMaxLanes;
  thread_local std::vector<float> columns;
  columns.resize(16 * length);
  const auto line = [&](int i) { return columns.data() + i * length; };
  const ColumnSums all{line(0), {line(1), line(2)},  {line(3), line(4)}, nullptr, nullptr,
                       line(5), {line(14), line(15)}};
  const ColumnSums quiet{line(6), {line(7), line(8)}, {line(9), line(10)}, line(11), line(12), nullptr, {}};
  float* limit = line(13);

  const Rect band = cells_of(row * across_);
  const float flat = 0.1f * std::sqrt(floor);
  const auto for_each_region = [&](const auto& visit) {
    for (Index i = row * across_; i < (row + 1) * across_; ++i) {
      const Rect part = cells_of(i);
      visit(own_[i], part,
            [&](const float* sums) { return std::reduce(sums + part.col, sums + part.right()); });
    }
  };
  const auto skew = [&](const ColumnSums& sums, const auto& total) {
    return std::log((total(sums.peak[0]) + flat) / (total(sums.peak[1]) + flat));
  };
  noise_kernels().sum_all_cells(cells.at(band.row, 0), band.rows, cells_.cols, flat, floor, all);
  for_each_region([&](Region& region, const Rect& part, const auto& total) {
    const float count = total(all.cells);
    region = {
        .deviation = count > 0 ? count / total(all.inverse_root) / kInverseMeanOfNoise : std::sqrt(floor),
        .skew = skew(all, total),
        .imbalance = std::log((total(all.energy[0]) + floor) / (total(all.energy[1]) + floor))};
    for (int side = 0; side < 2; ++side)
      tops_[side][row][(kCell * part.col) >> col_shift_] =
          std::ranges::max(std::span(all.top[side] + part.col, part.cols));
    std::fill_n(limit + part.col, part.cols, kLoud * (region.deviation + quantum));
  });
  noise_kernels().sum_quiet_cells(cells.at(band.row, 0), band.rows, cells_.cols, flat, limit, quiet);
  for_each_region([&](Region& region, const Rect& /*part*/, const auto& total) {
    const float count = total(quiet.cells), pixels = total(quiet.pixels);
    region.quiet_share = count / std::max(total(all.cells), 1.0f);
    if (count == 0 || region.quiet_share < 0.15f) return;
    const float variance = (total(quiet.energy[0]) + total(quiet.energy[1])) / pixels;
    region.deviation = std::sqrt(std::max(variance, floor));
    region.samples = pixels;
    region.skew = skew(quiet, total);
    region.excess = 1 - total(quiet.magnitude) / pixels / std::sqrt(variance) / kMeanMagnitudeOfNoise;
  });
}

Region Regions::pooled(Index row, Index col) const {
  const Region& own = own_[row * across_ + col];
  Region pool{.quiet_share = own.quiet_share, .imbalance = own.imbalance};
  float variance = 0, weights = 0, regions = 0;
  (Rect::around(row, col, 1) & Rect{0, 0, down_, across_}).for_each([&](Index r, Index c) {
    const Region& other = own_[r * across_ + c];
    regions += 1;
    const float alike = are_alike(own, other);
    const float weight =
        alike * (other.samples + kCell * kCell);  // regions with no quiet cells still count a little
    weights += weight;
    variance += weight * other.deviation * other.deviation;
    pool.samples += alike * other.samples;
    pool.alike_share += alike;
    pool.skew += weight * other.skew;
    pool.excess += weight * other.excess;
  });
  pool.deviation = std::sqrt(variance / weights);
  pool.alike_share /= regions;
  pool.skew /= weights;
  pool.excess /= weights;
  pool.normality = normality_of(pool);
  return pool;
}

}  // namespace dimtarget
