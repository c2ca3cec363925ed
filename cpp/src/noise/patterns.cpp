#include "noise/patterns.hpp"

#include <Eigen/Core>
#include <array>

#include "image/order.hpp"
#include "image/parallel.hpp"

namespace dimtarget {
namespace {

using Line = Eigen::Map<Eigen::ArrayXf>;

constexpr Index kShortestLine = 64;  // along which an offset can be told from the scene
constexpr Index kProbes = 512;

/// The correlation between the signs of `measure` at a pixel and at the one (down, across) from it.
template <class Measure>
double agreement(const Level& level, Index down, Index across, const Measure& measure) {
  const Rect area = level.area();
  const auto sign_at = [&](Index r, Index c) {
    const float value = measure(level.pixels.at(r, c));
    return level.missing[r][c] ? 0 : (value > 1e-3f) - (value < -1e-3f);
  };
  Index total = 0;
  for (Index i = 0; i < kProbes; ++i) {
    const auto [r, c] = scattered_point(i, area.rows - down, area.cols - across);
    total += sign_at(r, c) * sign_at(r + down, c + across);
    if (i == kProbes / 4 && total < i / 16) return 0;  // most frames end here
  }
  return static_cast<double>(total) / kProbes;
}

/// By chance, an agreement has a deviation of 1 / sqrt(kProbes) = 0.044.
constexpr double kClearAgreement = 0.2;

/// Each probe sums 4 pixels along its line, so that offsets of 0.4 deviations show.
bool has_column_offsets(const Level& level) {
  return level.pixels.rows() >= kShortestLine &&
         agreement(level, level.pixels.rows() / 2, 0, [](Source x) {
           const auto bend = [&](Index r) { return 2 * x[r][0] - x[r][-1] - x[r][1]; };
           return bend(-1) + bend(0) + bend(1) + bend(2);
         }) > kClearAgreement;
}

bool has_row_offsets(const Level& level) {
  return level.pixels.cols() >= kShortestLine &&
         agreement(level, 0, level.pixels.cols() / 2, [](Source x) {
           const auto bend = [&](Index c) { return 2 * x[0][c] - x[-1][c] - x[1][c]; };
           return bend(-1) + bend(0) + bend(1) + bend(2);
         }) > kClearAgreement;
}

/// A mosaic repeats every 2 pixels both ways, as the offsets of lines do not.
bool has_mosaic(const Level& level) {
  return std::min(level.pixels.rows(), level.pixels.cols()) >= 16 &&
         agreement(level, 6, 6, [](Source x) {
           const auto square = [&](Index r, Index c) {
             return x[r][c] + x[r][c + 2] + x[r + 2][c] + x[r + 2][c + 2];
           };
           return 4 * square(-1, -1) - square(-2, -1) - square(0, -1) - square(-1, -2) - square(-1, 0);
         }) > 1.5 * kClearAgreement;
}

/// Gives the four colours the same noise, and then in each block the same mean.
void remove_mosaic(Level& level, Threads threads) {
  const Rect area = level.area();
  const auto colour = [](Index r, Index c) { return 2 * (r & 1) + (c & 1); };
  std::array<std::vector<float>, 4> steps{{{0}, {0}, {0}, {0}}};
  for (Index i = 0; i < 16 * kProbes; ++i) {
    const auto [r, c] = scattered_point(i, area.rows, area.cols - 2);
    if (level.has(r, c) && level.has(r, c + 2))
      steps[colour(r, c)].push_back(std::abs(level.pixels[r][c + 2] - level.pixels[r][c]));
  }
  Eigen::Array4f gains;
  for (int i = 0; i < 4; ++i) gains[i] = 1 / (quantile(steps[i], 0.75) + 0.05f);
  gains /= gains.mean();
  for_each_tile({area.rows, area.cols, 32}, threads, [&](const Rect& tile) {
    const Tiling blocks(tile.rows, tile.cols, 16, 16);
    for (Index i = 0; i < blocks.size(); ++i) {
      const Rect block{tile.row + blocks[i].row, tile.col + blocks[i].col, blocks[i].rows, blocks[i].cols};
      Eigen::Array4f means = Eigen::Array4f::Zero(), counts = means;
      block.for_each([&](Index r, Index c) {
        if (!level.missing[r][c]) means[colour(r, c)] += level.pixels[r][c], counts[colour(r, c)] += 1;
      });
      const float mean = means.sum() / std::max(counts.sum(), 1.0f);
      means /= counts.max(1.0f);
      block.for_each([&](Index r, Index c) {
        level.pixels[r][c] = mean + gains[colour(r, c)] * (level.pixels[r][c] - means[colour(r, c)]);
      });
    }
  });
}

/// The offset of each column from the first. The step from one to the next is a clipped mean, about a median,
/// in each quarter of the rows. An edge of the scene shows in only some quarters, and the smallest then
/// counts.
Eigen::ArrayXf column_offsets(const Plane<float>& pixels) {
  const Index cols = pixels.cols() - 1, rows = pixels.rows() / 4;
  const auto steps = [&](Index r) {
    return Eigen::Map<const Eigen::ArrayXf>(pixels[r] + 1, cols) -
           Eigen::Map<const Eigen::ArrayXf>(pixels[r], cols);
  };
  Eigen::ArrayXXf means = Eigen::ArrayXXf::Zero(cols, 4);
  Eigen::Array4f limits;
  for (int quarter = 0; quarter < 4; ++quarter) {
    const Index first = quarter * rows;
    const Eigen::ArrayXf a = steps(first + rows / 7), b = steps(first + rows / 2),
                         c = steps(first + rows - 3);
    const Eigen::ArrayXf middle = a.min(b).max(a.max(b).min(c)),
                         misses = (steps(first + rows / 3) - middle).abs();
    std::vector<float> order(misses.begin(), misses.end());
    const float limit = limits[quarter] = 4 * quantile(order, 0.6) + 1e-3f;
    for (Index r = first; r < first + rows; ++r)
      means.col(quarter) += (steps(r) - middle).min(limit).max(-limit);
    means.col(quarter) = middle + means.col(quarter) / rows;
  }
  const float tolerance = 2 * limits.maxCoeff() / std::sqrt(rows);
  Eigen::ArrayXf offsets = Eigen::ArrayXf::Zero(cols + 1);
  for (Index c = 0; c < cols; ++c) {
    const float mean = means.row(c).mean(), low = means.row(c).minCoeff(), high = means.row(c).maxCoeff();
    offsets[c + 1] =
        offsets[c] + (high - low < tolerance + 0.5f * std::abs(mean) ? mean : std::clamp(0.0f, low, high));
  }
  return offsets - offsets.mean();
}

void remove_column_offsets(Level& level) {
  const Eigen::ArrayXf offsets = column_offsets(level.pixels);
  for (Index r = 0; r < level.pixels.rows(); ++r) Line(level.pixels[r], level.pixels.cols()) -= offsets;
}

void remove_row_offsets(Level& level) {
  const Source pixels = level.pixels.at(0, 0);
  const Rect area = level.area();
  Plane<float> turned;
  turned.reshape(area.cols, area.rows);
  image_kernels().convert(
      ImageView(pixels.data, area.rows, area.cols, pixels.stride * sizeof(float)).transposed(), 0, 1,
      turned.at(0, 0));
  const Eigen::ArrayXf offsets = column_offsets(turned);
  for (Index r = 0; r < area.rows; ++r) Line(level.pixels[r], area.cols) -= offsets[r];
}

}  // namespace

bool remove_patterns(const Pyramid& image, Pyramid& even, Threads threads) {
  const Level* level = &image[0];
  if (std::min(level->pixels.rows(), level->pixels.cols()) < 8) return false;
  const auto writable = [&]() -> Level& {
    if (level == &image[0]) level = &even.copy_from(image);
    return even.finest();
  };
  if (has_mosaic(*level)) {
    remove_mosaic(writable(), threads);
    writable().pixels.mirror_margin();
  }
  const bool columns = has_column_offsets(*level), rows = has_row_offsets(*level);
  if (columns) remove_column_offsets(writable());
  if (rows) remove_row_offsets(writable());
  if (level == &image[0]) return false;
  even.build(image.depths(), threads);
  return true;
}

}  // namespace dimtarget
