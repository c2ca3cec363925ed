#include "filters/tile.hpp"

#include <limits>

#include "image/read.hpp"

namespace dimtarget::filters {
namespace {

bool all_finite(Source pixels, Index rows, Index cols) {
  int gaps = 0;
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; ++c) gaps += !(std::abs(pixels[r][c]) <= std::numeric_limits<float>::max());
  }
  return gaps == 0;
}

/// The mean of the finite pixels in the smallest window around (row, col) that has any, or 0.
float nearest_mean(const Plane<float>& pixels, Index row, Index col) {
  const Index margin = pixels.margin();
  for (Index reach = 1; reach <= margin; ++reach) {
    double sum = 0;
    int count = 0;
    for (Index r = std::max(row - reach, -margin); r < std::min(row + reach + 1, pixels.rows() + margin);
         ++r) {
      for (Index c = std::max(col - reach, -margin); c < std::min(col + reach + 1, pixels.cols() + margin);
           ++c) {
        if (!std::isfinite(pixels[r][c])) continue;
        sum += pixels[r][c];
        ++count;
      }
    }
    if (count > 0) return sum / count;
  }
  return 0;
}

void compute_each_tile(const ImageView& image, const FeatureSet& set, Threads threads,
                       const std::function<void(FeatureTile&)>& use) {
  for_each_tile(feature_tiling(image), threads, [&](const Rect& area) {
    thread_local FeatureTile tile;
    tile.compute(image, area, set);
    use(tile);
  });
}

}  // namespace

Tiling feature_tiling(const ImageView& image) {
  require(image.rows > 0 && image.cols > 0, "the image is empty");
  return {image.rows, image.cols, 16, 128};
}

void FeatureTile::fill_gaps() {
  const Index reach = pixels_.margin();
  with_gaps_ = pixels_;
  touched_.reshape(area_.rows, width_, 2 * reach);
  touched_.fill(0);
  for (Index r = -reach; r < area_.rows + reach; ++r) {
    for (Index c = -reach; c < width_ + reach; ++c) {
      if (std::isfinite(pixels_[r][c])) continue;
      pixels_[r][c] = nearest_mean(with_gaps_, r, c);
      for (Index y = -reach; y <= reach; ++y) std::fill_n(touched_[r + y] + c - reach, 2 * reach + 1, 1);
    }
  }
}

void FeatureTile::compute(const ImageView& image, const Rect& area, const FeatureSet& set) {
  const BankDefinition& bank = definition_of(set.bank);
  area_ = area;
  width_ = round_up(area.cols, kMaxLanes);
  size_ = round_up(area.rows * width_, trees::kSampleBlock);
  const Index reach = bank.reach;
  const Rect window{area.row - reach, area.col - reach, area.rows + 2 * reach, width_ + 2 * reach};
  pixels_.reshape(area.rows, width_, reach);
  read_mirrored(image, window, pixels_.at(-reach, -reach));
  has_gaps_ = !all_finite(pixels_.at(-reach, -reach), window.rows, window.cols);
  if (has_gaps_) fill_gaps();

  const Channels layout(set);
  channels_.reshape(layout.count(), size_);
  features_.resize(layout.features);
  variables_.resize(layout.variables);
  for (int k = 0; k < layout.features; ++k) features_[k] = channel(k);
  for (int v = 0; v < layout.variables; ++v) variables_[v] = channel(layout.features + v);
  bank.compute(set.indices, {pixels_.at(0, 0), area.rows, width_, channels_.at(0, 0)});
  if (set.bank == Bank::ring) return;
  for (int k = 0; k < layout.features; ++k) {
    feature_kernels().magnitudes(channel(k), channel(layout.features + k), size_);
  }
  std::fill_n(base(), size_, 0);
}

void FeatureTile::write(const float* samples, Sink image) const {
  for (Index r = 0; r < area_.rows; ++r) {
    float* to = image[area_.row + r] + area_.col;
    std::copy_n(samples + sample(r, 0), area_.cols, to);
    for (Index c = 0; has_gaps_ && c < area_.cols; ++c) {
      if (!std::isfinite(with_gaps_[r][c])) to[c] = std::numeric_limits<float>::quiet_NaN();
    }
  }
}

Image predict(const ImageView& image, const FeatureSet& set, Threads threads,
              const std::function<void(FeatureTile&)>& add) {
  Image result({image.rows, image.cols});
  compute_each_tile(image, set, threads, [&](FeatureTile& tile) {
    add(tile);
    tile.write(tile.base(), rows_of(result));
  });
  return result;
}

Array<float> features(const ImageView& image, const FeatureSet& set, Threads threads) {
  const FeatureSet used = checked(set);
  const Index count = std::ssize(used.indices);
  Array<float> result({count, image.rows, image.cols});
  compute_each_tile(image, used, threads, [&](FeatureTile& tile) {
    for (Index k = 0; k < count; ++k) tile.write(tile.channel(k), rows_of(result).at(k * image.rows, 0));
  });
  return result;
}

}  // namespace dimtarget::filters
