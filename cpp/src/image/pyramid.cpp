#include "image/pyramid.hpp"

#include <atomic>
#include <cmath>

#include "image/parallel.hpp"
#include "image/precision.hpp"
#include "model/archive.hpp"

namespace dimtarget {
namespace {

constexpr Index kSmallestLevel = 8;
constexpr Index kFillReach = 3;

Tiling tiles_of(const Level& level) { return {level.pixels.rows(), level.pixels.cols(), 32}; }

void reshape(Level& level, Index rows, Index cols) {
  const bool still_clear = level.missing.rows() == rows && level.missing.cols() == cols && level.holes == 0;
  level.pixels.reshape(rows, cols, Level::kMargin);
  if (still_clear) return;
  level.missing.reshape(rows, cols, Level::kMargin);
  level.missing.fill(1);
  for (Index r = 0; r < rows; ++r) std::fill_n(level.missing[r], cols, 0);
  level.holes = 0;
}

/// Marks the pixels that are NaN or nonzero in `masked` as missing, and counts them.
Index mark_holes(Level& level, const Rect& tile, const Patch* masked) {
  Index holes = 0;
  for (Index r = tile.row; r < tile.bottom(); ++r) {
    float* __restrict pixels = level.pixels[r] + tile.col;
    std::uint8_t* __restrict missing = level.missing[r] + tile.col;
    const Index cols = tile.cols;
    for (Index c = 0; c < cols; ++c) missing[c] = std::isnan(pixels[c]);
    if (masked) {
      const float* __restrict mask = masked->at(r, tile.col).data;
      for (Index c = 0; c < cols; ++c) missing[c] |= mask[c] != 0;
    }
    for (Index c = 0; c < cols; ++c) pixels[c] = missing[c] ? 0 : pixels[c];
    holes += std::count(missing, missing + cols, 1);
  }
  return holes;
}

void read_frame(Level& level, const ImageView& pixels, const std::optional<ImageView>& mask,
                const Survey& survey, Threads threads) {
  reshape(level, pixels.rows, pixels.cols);
  const ImageKernels& kernels = image_kernels();
  std::atomic<Index> holes = 0;
  for_each_tile(tiles_of(level), threads, [&](const Rect& tile) {
    const auto part = [&](const ImageView& view) {
      return view.crop(tile.row, tile.col, tile.rows, tile.cols);
    };
    const Sink values = level.pixels.at(tile.row, tile.col);
    kernels.convert(part(pixels), survey.offset, 1 / survey.unit, values);
    const bool bounded = pixels.type <= PixelType::i16;
    if ((bounded || kernels.clamp(values, tile.rows, tile.cols, kValueLimit)) && !mask) return;
    thread_local Patch masked;
    if (mask) kernels.convert(part(*mask), 0, 1, masked.cover(tile));
    holes += mark_holes(level, tile, mask ? &masked : nullptr);
  });
  level.holes = holes;
}

void halve(const Level& fine, Level& coarse, Threads threads) {
  reshape(coarse, (fine.pixels.rows() + 1) / 2, (fine.pixels.cols() + 1) / 2);
  for_each_tile(tiles_of(coarse), threads, [&](const Rect& tile) {
    image_kernels().halve(fine.pixels.at(2 * tile.row, 2 * tile.col), coarse.pixels.at(tile.row, tile.col),
                          tile.rows, tile.cols);
  });
  if (fine.holes == 0) return;
  const Index cols = coarse.pixels.cols();
  for (Index r = 0; r < coarse.pixels.rows(); ++r) {
    const auto block = fine.missing.at(2 * r, 0);
    std::uint8_t* __restrict missing = coarse.missing[r];
    for (Index c = 0; c < cols; ++c) {
      missing[c] = block[0][2 * c] & block[0][2 * c + 1] & block[1][2 * c] & block[1][2 * c + 1];
    }
    coarse.holes += std::count(missing, missing + cols, 1);
  }
}

/// Each pixel of a hole within reach of valid ones becomes their mean, weighted towards the nearest.
void fill_holes(Level& level, Threads threads) {
  static const Image nearness = gaussian_window(kFillReach, 0.7);
  for_each_tile({level.pixels.rows(), level.pixels.cols(), 32, 64}, threads, [&](const Rect& tile) {
    const Rect reached = tile.grown(kFillReach);
    if (level.count_valid(tile) == tile.area() || level.count_valid(reached) == 0) return;
    thread_local Patch validity, values, weight, total;
    level.read_validity(reached, validity);
    values.cover(reached);
    reached.for_each([&](Index r, Index c) { values(r, c) = level.missing[r][c] ? 0 : level.pixels[r][c]; });
    weight.cover(tile);
    total.cover(tile);
    correlate_centred(validity, nearness, tile, weight);
    correlate_centred(values, nearness, tile, total);
    tile.for_each([&](Index r, Index c) {
      if (level.missing[r][c] && weight(r, c) > 0) level.pixels[r][c] = total(r, c) / weight(r, c);
    });
  });
}

template <class View>
Channel viewed(const Channel& channel, const View& view) {
  const auto if_any = [&](const std::optional<ImageView>& map) {
    return map ? std::optional(view(*map)) : std::nullopt;
  };
  return {view(channel.pixels), if_any(channel.mask), if_any(channel.variance)};
}

}  // namespace

Index Level::count_valid(const Rect& window) const {
  const Rect inside = window & area();
  Index count = inside.area();
  for (Index r = inside.row; holes > 0 && r < inside.bottom(); ++r) {
    const std::uint8_t* row = missing[r] + inside.col;
    unsigned gaps = 0;
    for (Index c = 0; c < inside.cols; ++c) gaps += row[c];
    count -= gaps;
  }
  return count;
}

void Level::read_validity(const Rect& window, Patch& validity, Index spread) const {
  const Rect inside = window & area();
  validity.cover(window);
  validity.zero_outside(inside);
  const auto flags = missing.at(inside.row, inside.col);
  image_kernels().convert({flags.data, inside.rows, inside.cols, flags.stride}, 1, -1,
                          validity.at(inside.row, inside.col));
  if (spread == 0) return;
  const Index down = pixels.rows() > 2 * spread ? spread : 0,
              across = pixels.cols() > 2 * spread ? spread : 0;
  for (Index r = inside.row; r < inside.bottom(); ++r) {
    float* __restrict valid = validity.at(r, inside.col).data;
    Rect{-down, -across, 2 * down + 1, 2 * across + 1}.for_each([&](Index i, Index j) {
      const std::uint8_t* __restrict neighbours = missing[r + i] + inside.col + j;
      for (Index c = 0, cols = inside.cols; c < cols; ++c) valid[c] *= 1 - neighbours[c];
    });
  }
}

Channel Channel::transposed() const { return viewed(*this, std::mem_fn(&ImageView::transposed)); }

Channel Channel::columns(Index first, Index count) const {
  return viewed(*this, [&](const ImageView& view) { return view.crop(0, first, view.rows, count); });
}

Level& Pyramid::read(const Channel& channel, Threads threads) {
  std::optional<ImageView> mask = channel.mask;
  Array<std::uint8_t> unusable;
  precision_ =
      channel.variance ? precision_of(*channel.variance, typical_variance(*channel.variance), mask) : Image{};
  if (channel.variance) {
    unusable = Array<std::uint8_t>(precision_.shape());
    std::ranges::transform(precision_, unusable.begin(), [](float x) { return std::isnan(x); });
    mask = unusable;
  }
  survey_ = dimtarget::survey(channel.pixels, mask);
  read_frame(levels_[0], channel.pixels, mask, survey_, threads);
  if (!channel.variance) return levels_[0];
  levels_[0].area().for_each([&](Index r, Index c) {
    if (levels_[0].missing[r][c]) precision_(r, c) = NAN;
  });
  tame_noisy_pixels(levels_[0].pixels.at(0, 0), precision_);
  return levels_[0];
}

Level& Pyramid::derive_from(const Pyramid& other) {
  survey_ = other.survey_;
  survey_.offset = 0;
  precision_ = other.precision_;
  Level& level = levels_[0];
  reshape(level, other[0].pixels.rows(), other[0].pixels.cols());
  level.holes = other[0].holes;
  if (level.holes > 0) level.missing = other[0].missing;
  return level;
}

Level& Pyramid::copy_from(const Pyramid& other) {
  Level& level = derive_from(other);
  survey_ = other.survey_;
  for (Index r = 0; r < level.pixels.rows(); ++r)
    std::copy_n(other[0].pixels[r], level.pixels.cols(), level.pixels[r]);
  return level;
}

void Pyramid::turn_half(Threads threads) {
  levels_[0].pixels.turn_half();
  levels_[0].missing.turn_half();
  std::ranges::reverse(precision_);
  build(depths(), threads);
}

// The coarser levels follow from the finest. Nothing that is kept from frame to frame needs the precision.
void Pyramid::archive(model::Archive& archive) {
  Level& level = levels_[0];
  int depths = this->depths();
  archive(survey_.offset, survey_.unit, survey_.step, depths, level.pixels, level.missing);
  if (!archive.is_reading() || level.pixels.rows() == 0) return;
  const Plane<std::uint8_t> missing = std::exchange(level.missing, {});
  model::expect(missing.rows() == level.pixels.rows() && missing.cols() == level.pixels.cols() &&
                    level.pixels.margin() == Level::kMargin && depths >= 1 && depths < 32,
                "its last frame is not whole");
  reshape(level, missing.rows(), missing.cols());
  level.area().for_each([&](Index r, Index c) { level.holes += level.missing[r][c] = missing[r][c] != 0; });
  build(depths, 1);
}

void Pyramid::build(int depths, Threads threads) {
  const Rect area = levels_[0].area();
  while (depths > 1 && std::max(area.rows, area.cols) >> (depths - 1) < kSmallestLevel) --depths;
  levels_.resize(depths);
  for (int depth = 0; depth < depths; ++depth) {
    Level& level = levels_[depth];
    level.depth = depth;
    if (depth > 0) halve(levels_[depth - 1], level, threads);
    if (level.holes > 0) fill_holes(level, threads);
    level.pixels.mirror_margin();
  }
}

}  // namespace dimtarget
