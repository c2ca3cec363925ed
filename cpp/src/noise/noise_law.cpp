#include "noise/noise_law.hpp"

#include <Eigen/Core>
#include <numbers>

#include "image/order.hpp"

namespace dimtarget {
namespace {

constexpr Index kBlocks = 64, kBlockSide = 16;
constexpr Index kFewestBlocks = 12;

using Pixels = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Block {
  float mean, variance, third, fourth;  // the last three about the mean
  float farthest;                       // of its pixels from the mean
  float by_steps;  // the variance that differences 2 pixels apart imply, along the smoother axis
  float by_grain;  // the one that second differences imply
  float pixels;

  bool is_white() const { return variance < 1.4f * by_steps + 1e-6f; }
};

Block measure(const Level& level, const Rect& area) {
  const auto view = [&](Source corner, Index fewer_rows = 0, Index fewer_cols = 0) {
    return Eigen::Map<const Pixels, 0, Eigen::OuterStride<>>(corner.data, area.rows - fewer_rows,
                                                             area.cols - fewer_cols, corner.stride);
  };
  const Source corner = level.pixels.at(area.row, area.col);
  thread_local Patch grain;
  thread_local Pixels centred;
  noise_kernels().second_difference(corner, level.pixels.rows() > 2, true, grain.cover(area), area.rows,
                                    area.cols);
  const float mean = view(corner).mean();
  centred = view(corner) - mean;
  const auto values = Eigen::Map<const Eigen::ArrayXf>(centred.data(), centred.size());
  const float magnitude = view(grain.at(area.row, area.col)).abs().mean();
  const auto by_steps = [&](Index down, Index across) {
    return (view(corner.at(down, across), down, across) - view(corner, down, across)).square().mean() / 2;
  };
  return {mean,
          values.square().mean(),
          values.cube().mean(),
          values.square().square().mean(),
          values.abs().maxCoeff(),
          std::min(by_steps(0, 2), area.rows > 4 ? by_steps(2, 0) : HUGE_VALF),
          magnitude * magnitude * std::numbers::pi_v<float> / 2,
          static_cast<float>(area.area())};
}

/// Blocks may overlap in a small image, but are no more than would cover it.
std::vector<Block> sample_blocks(const Level& level) {
  const Rect area = level.area();
  const Index rows = std::min(kBlockSide, area.rows),
              cols = std::min(kBlockSide * kBlockSide / rows, area.cols);
  std::vector<Block> blocks;
  for (Index i = 0; cols > 4 && i < std::min(kBlocks, area.area() / (rows * cols)); ++i) {
    const auto [row, col] = scattered_point(i, area.rows - rows + 1, area.cols - cols + 1);
    const Rect block{row, col, rows, cols};
    if (level.count_valid(block) >= 0.97 * block.area()) blocks.push_back(measure(level, block));
  }
  return blocks;
}

template <class Measure>
float median_of(const std::vector<Block>& blocks, const Measure& measure) {
  std::vector<float> values(blocks.size());
  std::ranges::transform(blocks, values.begin(), measure);
  return quantile(values, 0.5);
}

/// Fits a line through the blocks' variances against their levels, by the weighted median of its slopes
/// between dark and bright blocks. It must explain them as well as chance allows.
std::optional<NoiseLaw::Photons> fit_photons(std::vector<Block> blocks) {
  const Index all = std::ssize(blocks);
  std::erase_if(blocks, [](const Block& b) { return b.by_grain == 0 || b.by_steps > 2.5f * b.by_grain; });
  const Index count = std::ssize(blocks);
  if (count < std::max(kFewestBlocks, all / 3)) return {};
  std::ranges::sort(blocks, {}, &Block::mean);
  std::vector<std::pair<float, float>> slopes;  // with their weights
  float weight = 0;
  for (Index i = 0; i < count / 2; ++i) {
    const Block &dark = blocks[i], &bright = blocks[count - 1 - i];
    const float rise = bright.mean - dark.mean + 1e-9f;
    weight += slopes.emplace_back((bright.by_grain - dark.by_grain) / rise, rise).second;
  }
  std::ranges::sort(slopes);
  auto middle = slopes.begin();
  for (weight /= 2; weight > middle->second && middle + 1 != slopes.end(); ++middle) weight -= middle->second;
  const float slope = middle->first;

  // The errors of the variances are in proportion to them, so the quietest third fixes the intercept.
  if (slope < 0) std::ranges::reverse(blocks);
  const std::vector<Block> quietest(blocks.begin(), blocks.begin() + count / 3);
  const float intercept = median_of(quietest, [&](const Block& b) { return b.by_grain - slope * b.mean; });
  const auto fitted = [&](const Block& b) { return slope * b.mean + intercept; };
  const float least = fitted(blocks[1]), typical = median_of(blocks, &Block::by_grain);
  if (least <= 0 || fitted(blocks[count - 3]) < 2 * least) return {};
  const auto misfit = [&](const Block& b, float variance) {
    return std::abs(std::log(b.by_grain / std::max(variance, least)));
  };
  float before = 0, after = 0;
  for (const Block& block : blocks) before += misfit(block, typical), after += misfit(block, fitted(block));
  if (after > 0.3f * count || after > 0.85f * before) return {};
  return NoiseLaw::Photons{slope, intercept, least / 2};
}

/// Counts of size q have a third moment of q times their variance.
Counts fit_counts(std::vector<Block> blocks, float step) {
  const float typical = std::sqrt(median_of(blocks, &Block::variance));
  std::erase_if(blocks, [&](const Block& b) { return b.farthest > 5.5f * typical + 3 * step; });
  double variance = 0, third = 0, pixels = 0;
  for (const Block& b : blocks)
    variance += b.pixels * b.variance, third += b.pixels * b.third, pixels += b.pixels;
  if (variance == 0) return {};
  const double size = std::abs(third) / variance, deviation = std::sqrt(variance / pixels);
  if (size / deviation < 3.5 * std::sqrt(6 / pixels)) return {};
  const bool whole = size > 0.5 * step && size < 1.6 * step;
  Counts counts{.sparse = whole && deviation < 2.5 * step};
  // Faint spots skew some blocks, and counts skew them all.
  const double usual = std::abs(median_of(blocks, [](const Block& b) { return b.third / b.variance; }));
  if (counts.sparse || (usual > 0.55 * size && size < deviation / 2))
    counts.size[side_of(third)] = whole ? step : size;
  return counts;
}

/// The correlation between neighbours, if the pixels that stand far out are the tail of noise and not spots:
/// their neighbours then follow them no more closely than those of ordinary pixels do, which is loosely.
std::optional<double> speckle_correlation(const Level& level) {
  std::vector<float> correlations[2] = {{0}, {0}};  // in each block: of ordinary pixels, and of outliers
  const Rect area = level.area();
  for (Index i = 0; i < kBlocks; ++i) {
    const auto [row, col] = scattered_point(i, area.rows, area.cols);
    const Rect block = Rect::around(row, col, kBlockSide / 2) & area;
    std::vector<float> values;
    block.for_each([&](Index r, Index c) { values.push_back(level.pixels[r][c]); });
    const float middle = quantile(values, 0.5),
                spread = (quantile(values, 0.84) - quantile(values, 0.16)) / 2 + 1e-6f;
    const auto at = [&](Index r, Index c) {
      return std::clamp((level.pixels[r][c] - middle) / spread, -6.0f, 6.0f);
    };
    float product[2] = {}, energy[2] = {};
    block.for_each([&](Index r, Index c) {
      const float x = at(r, c);
      const bool outlier = std::abs(x) > 2.5f;
      product[outlier] += x * (at(r, c - 1) + at(r, c + 1)) / 2;
      energy[outlier] += x * x;
    });
    for (const int kind : {0, 1}) {
      if (energy[kind] > 0) correlations[kind].push_back(product[kind] / energy[kind]);
    }
  }
  const double ordinary = quantile(correlations[0], 0.5);
  return ordinary < 0.5 && quantile(correlations[1], 0.5) < ordinary + 0.2 ? std::optional(ordinary)
                                                                           : std::nullopt;
}

}  // namespace

NoiseLaw NoiseLaw::learn(const Pyramid& image) {
  const float step = image.survey().step;
  std::vector<Block> blocks = sample_blocks(image[0]);
  std::erase_if(blocks, [](const Block& b) { return b.farthest < 1e-3f; });  // flat
  std::vector<Block> white;
  std::ranges::copy_if(blocks, std::back_inserter(white), &Block::is_white);
  NoiseLaw law;
  if (white.size() >= 2 && 3 * white.size() >= 2 * blocks.size()) {
    law.counts = fit_counts(white, step);
    if (law.counts.sparse) return law;
    const auto standardised = [](float moment, const Block& b, float order) {
      return moment / std::pow(b.variance + 1e-12f, order / 2);
    };
    const float skewness = median_of(white, [&](const Block& b) { return standardised(b.third, b, 3); });
    const float kurtosis = median_of(white, [&](const Block& b) { return standardised(b.fourth, b, 4); });
    const bool continuous = median_of(white, &Block::variance) > 6 * step * step;
    const bool abnormal =
        std::ssize(white) >= kFewestBlocks && continuous && (std::abs(skewness) > 0.4f || kurtosis > 3.6f);
    if (const auto correlation = abnormal ? speckle_correlation(image[0]) : std::nullopt) {
      // Normal scores mend each pixel's law. Where neighbours share a speckle, their sum stays skewed.
      law = {.photons = {}, .long_tailed = true, .counts = {}};
      law.counts.size[side_of(skewness)] = std::max(1.5 * *correlation, 0.0);
      return law;
    }
  }
  law.photons = fit_photons(blocks);
  if (law.photons) law.counts = {};
  return law;
}

}  // namespace dimtarget
