#pragma once

#include "dimtarget/detection.hpp"
#include "noise/noise.hpp"
#include "noise/regions.hpp"

namespace dimtarget {

/// What a filter makes of white noise and of a lone pixel.
struct FilterGains {
  float noise;  ///< the sum of its squared weights
  float peak;
};

/// The contrast is each pixel's 3 x 3 binomial mean less its 7 x 7 mean. It answers to blobs of any shape.
struct Contrast {
  static constexpr Index kReach = 3;
  static constexpr FilterGains kGains{.noise = 36.0f / 256 - 1.0f / 49, .peak = 0.25f - 1.0f / 49};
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

  /// The noise at a pixel of a level, for targets of one sign, in the output of a filter that measures
  /// `regions`.
  Noise in_filter(const Regions& regions, FilterGains gains, int depth, Index row, Index col,
                  float sign) const;

  Noise in_contrast(int depth, Index row, Index col, float sign) const {
    return in_filter(contrasts_[depth].regions, Contrast::kGains, depth, row, col, sign);
  }

  Resolution resolution(int depth, FilterGains gains) const;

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

  /// Passes what `remember` keeps.
  void archive(model::Archive& archive);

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
