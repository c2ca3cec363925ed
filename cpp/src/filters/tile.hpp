#pragma once

#include <functional>

#include "filters/bank.hpp"
#include "image/parallel.hpp"
#include "image/plane.hpp"
#include "trees/tree.hpp"

namespace dimtarget::filters {

/// Tiles small enough for all their channels to stay in cache. Throws if the image is empty.
Tiling feature_tiling(const ImageView& image);

/// The channels of one tile's pixels, as columns of samples. It keeps its memory from tile to tile.
class FeatureTile {
 public:
  void compute(const ImageView& image, const Rect& area, const FeatureSet& set);

  /// The number of samples. It includes padding, up to a whole number of trees::kSampleBlock.
  Index size() const { return size_; }
  Index sample(Index row, Index col) const { return row * width_ + col; }

  float* channel(Index i) { return channels_[i]; }
  const trees::Columns& features() const { return features_; }
  const trees::Columns& variables() const { return variables_; }
  float* base() { return channel(std::ssize(features_) + std::ssize(variables_)); }

  /// Whether the pixel's whole window is finite.
  bool is_clear(Index row, Index col) const { return !has_gaps_ || !touched_[row][col]; }

  /// Copies a channel to its place in an image, with NaN where the pixel was not finite.
  void write(const float* samples, Sink image) const;

 private:
  void fill_gaps();

  Rect area_;
  Index width_ = 0, size_ = 0;
  bool has_gaps_ = false;
  Plane<float> pixels_, with_gaps_, channels_;
  Plane<std::uint8_t> touched_;
  trees::Columns features_, variables_;
};

/// The image of each pixel's base, after `add` has added a model's values to it.
Image predict(const ImageView& image, const FeatureSet& set, Threads threads,
              const std::function<void(FeatureTile&)>& add);

}  // namespace dimtarget::filters
