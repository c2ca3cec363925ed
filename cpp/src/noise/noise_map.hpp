#pragma once

#include "dimtarget/detection.hpp"
#include "noise/noise.hpp"
#include "noise/regions.hpp"

namespace dimtarget {

/// The contrast is each pixel's 3 x 3 binomial mean less its 7 x 7 mean. It answers to blobs of any shape.
struct Contrast {
  static constexpr Index kReach = 3;
  static constexpr float kPeakWeight = 0.25f - 1.0f / 49;
  static constexpr float kNoiseGain = 36.0f / 256 - 1.0f / 49;  // the sum of the squared weights
  static constexpr int kCellMargin = 6;

  /// Covers `window` with the contrast, and with 0 outside the level.
  static void read(const Level& level, const Rect& window, Patch& contrast);

  Cells cells;
  Regions regions;
  Resolution resolution;
};

/// What the user says of the background, in place of the tests.
struct Assumptions {
  Background background = Background::automatic;
  bool crowded = false;  ///< all but the finest noise is targets
};

/// The skew of counted photons. Noise without it has 0 on both sides.
struct Counts {
  std::array<float, 2> size{};  ///< of one count, towards each side
  bool sparse = false;          ///< so few in a pixel that no test for normal values applies
};

/// For each place of an image: how large its noise is on each level, and whether noise or structure rules.
class NoiseMap {
 public:
  /// `image` must outlive the map's use. With `remember`, a place that structure ruled in recent images is
  /// still distrusted: clutter passes for noise now and then.
  void measure(const Pyramid& image, int depths, const Counts& counts, Assumptions assumed, bool remember,
               Threads threads);

  const Pyramid& image() const { return *image_; }
  const Counts& counts() const { return counts_; }
  int depths() const { return static_cast<int>(contrasts_.size()); }
  const Contrast& contrast(int depth) const { return contrasts_[std::min(depth, depths() - 1)]; }

  /// The second differences of the finest level, at a position in the frame. Targets and clutter hardly reach
  /// them, so they show the sensor's own noise.
  const Region& grain(double row, double col) const { return grain_.at(row, col); }

  /// From 0 to 1: whether the sensor's noise follows its law at a position in the frame.
  float lawfulness(double row, double col) const { return lawfulness_[grain_.index_at(row, col)]; }

  /// The noise of the contrast at a pixel of a level, for targets of one sign.
  Noise in_contrast(int depth, Index row, Index col, float sign) const;

  /// The same for another filter on that level, which measures `region` there and gives a lone pixel of height 1
  /// the response `peak_weight`.
  Noise in_filter(int depth, Index row, Index col, float sign, const Region& region, float peak_weight) const;

  /// What limits a filter of that kind, which multiplies the variance of white noise by `noise_gain`.
  Resolution resolution(int depth, float noise_gain, float peak_weight) const;

  /// The share of the image where noise rules the finest contrast.
  double noise_share() const;

  /// Whether it rules everywhere, with one size.
  bool is_uniform() const;

  /// Whether the image has one mean throughout.
  bool is_level() const;

  /// How many pixels of the frame one pixel of a level stands for.
  float pixel_area(int depth) const {
    return static_cast<float>((*image_)[0].area().area()) / (*image_)[depth].area().area();
  }

 private:
  void summarise(int depth, Threads threads);
  void judge_grain(bool remember);

  const Pyramid* image_ = nullptr;
  Counts counts_;
  Assumptions assumed_;
  std::vector<Contrast> contrasts_;
  Cells grain_cells_;
  Regions grain_;
  std::vector<float> lawfulness_, usual_share_;  // for each region of the finest level
};

}  // namespace dimtarget
