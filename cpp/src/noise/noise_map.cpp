#include "noise/noise_map.hpp"

#include "image/curves.hpp"
#include "image/order.hpp"
#include "model/archive.hpp"

namespace dimtarget {

void Contrast::read(const Level& level, const Rect& window, Patch& contrast) {
  const Rect inside = window & level.area();
  contrast.cover(window);
  contrast.zero_outside(inside);
  noise_kernels().contrast(level.pixels.at(inside.row, inside.col), contrast.at(inside.row, inside.col),
                           inside.rows, inside.cols);
}

void NoiseMap::measure(const Pyramid& image, int depths, const Counts& counts, Assumptions assumed,
                       bool remember, Threads threads) {
  image_ = &image;
  counts_ = counts;
  assumed_ = assumed;
  contrasts_.resize(std::min(depths, image.depths()));
  for (int depth = 0; depth < this->depths(); ++depth) {
    Contrast& contrast = contrasts_[depth];
    summarise(depth, threads);
    contrast.resolution = resolution(depth, Contrast::kGains);
    contrast.regions.measure(image[depth], contrast.cells, contrast.resolution, threads);
  }
  grain_.measure(image[0], grain_cells_, resolution(0, {1, 1}), threads);
  judge_grain(remember);
}

void NoiseMap::summarise(int depth, Threads threads) {
  const Level& level = (*image_)[depth];
  const Rect area = level.area();
  Cells& cells = contrasts_[depth].cells;
  cells.reshape(level, Contrast::kCellMargin);
  if (depth == 0) grain_cells_.reshape(level, 1);
  for_each_tile({area.rows, area.cols, 32}, threads, [&](const Rect& tile) {
    thread_local Patch values;
    for (Index row = tile.row; row < tile.bottom(); row += 2 * kCell) {  // few enough for the nearest cache
      const Rect strip = Rect{row, tile.col, 2 * kCell, tile.cols} & tile;
      Contrast::read(level, {row, strip.col, round_up(strip.rows, kCell), round_up(strip.cols, kCell)},
                     values);
      cells.summarise(level, strip, values);
      if (depth > 0) continue;
      noise_kernels().second_difference(level.pixels.at(row, strip.col), area.rows > 2, area.cols > 2,
                                        values.at(row, strip.col), strip.rows, strip.cols);
      grain_cells_.summarise(level, strip, values, 1);
    }
  });
}

// Compression and denoising leave noise that is smaller than a quantisation step, or varies from block to
// block. Where its tails look Gaussian all the same, it still has several times too many high peaks.
void NoiseMap::judge_grain(bool remember) {
  const float step = image_->survey().step;
  lawfulness_.resize(grain_.size());
  remember &= std::ssize(usual_share_) == grain_.size();
  usual_share_.resize(grain_.size());
  for (Index i = 0; i < grain_.size(); ++i) {
    const Region& grain = grain_[i];
    const float lawful =
        counts_.sparse ? 1 : grain.normality * ramp(grain.deviation, 0.4f * step, 0.6f * step + 1e-6f);
    const float share = counts_.sparse ? 1 : lawful * contrasts_[0].regions[i].normality;
    usual_share_[i] = remember ? std::lerp(usual_share_[i], share, 0.25f) : 1;
    lawfulness_[i] = lawful * ramp(usual_share_[i], 0.5f, 0.7f);
  }
  if (assumed_.background != Background::automatic)
    std::ranges::fill(lawfulness_, assumed_.background == Background::gaussian);
}

void NoiseMap::archive(model::Archive& archive) { archive(usual_share_); }

Resolution NoiseMap::resolution(int depth, FilterGains gains) const {
  return {image_->survey().variance_floor() * gains.noise / pixel_area(depth),
          std::ranges::max(counts_.size) * gains.peak / pixel_area(depth)};
}

Noise NoiseMap::in_filter(const Regions& regions, FilterGains gains, int depth, Index row, Index col,
                          float sign) const {
  const Level& level = (*image_)[depth];
  const Region& region = regions.at(row, col);
  const Index place = grain_.index_at(level.to_frame(row), level.to_frame(col));
  const bool tested = assumed_.background == Background::automatic && !counts_.sparse;
  Noise noise{.deviation = region.deviation,
              .samples = region.samples,
              .quantum = counts_.size[side_of(sign)] * gains.peak / pixel_area(depth),
              .share = lawfulness_[place] * (tested ? region.normality : 1)};
  if (counts_.sparse || lawfulness_[place] == 0) return noise;

  // Clutter has dips as deep as its bumps are high. Where the bumps are higher, spots are the texture, and
  // the noise under them is taken to be white, of the grain's size.
  const float by_chance = 8 / std::sqrt(std::max(region.samples, 1024.0f));
  const float crowding =
      assumed_.crowded ? 1 : lawfulness_[place] * ramp(sign * region.skew - by_chance, 0.05f, 0.2f);
  if (crowding == 0) return noise;
  const float white = grain_[place].deviation * std::sqrt(gains.noise / pixel_area(depth));
  noise.deviation *= std::pow(std::min(white / noise.deviation, 1.0f), crowding);
  noise.samples = std::lerp(noise.samples, grain_[place].samples, crowding);
  noise.share = std::max(noise.share, crowding);
  return noise;
}

double NoiseMap::noise_share() const {
  double share = 0, weights = 1e-9;
  for (Index i = 0; i < grain_.size(); ++i) {
    if (grain_[i].quiet_share == 0) continue;  // flat, or masked
    const Rect pixels = pixels_of(grain_.cells_of(i));
    share += in_contrast(0, pixels.row, pixels.col, 1).share;
    weights += 1;
  }
  return share / weights;
}

bool NoiseMap::is_uniform() const {
  std::vector<float> deviations(grain_.size());
  for (Index i = 0; i < grain_.size(); ++i) deviations[i] = grain_[i].deviation;
  return noise_share() > 0.8 && quantile(deviations, 0.95) < 1.25f * quantile(deviations, 0.05);
}

// The coarsest level then spreads no wider than its own contrast would if it were white noise.
bool NoiseMap::is_level() const {
  const Level& level = (*image_)[depths() - 1];
  std::vector<float> values, deviations;
  for (Index i = 0; i < 128; ++i) {
    const auto [row, col] = scattered_point(i, level.pixels.rows(), level.pixels.cols());
    if (!level.has(row, col)) continue;
    values.push_back(level.pixels[row][col]);
    deviations.push_back(contrasts_.back().regions.at(row, col).deviation);
  }
  if (values.empty() || counts_.sparse) return false;
  std::ranges::sort(values);
  const float spread = (values.rbegin()[values.size() / 20] - values[values.size() / 20]) / 3.29f;
  return spread < 1.5f * quantile(deviations, 0.5) / std::sqrt(Contrast::kGains.noise);
}

}  // namespace dimtarget
