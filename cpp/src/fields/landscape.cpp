#include "fields/landscape.hpp"

#include <cmath>

#include "dimtarget/correlate.hpp"
#include "fields/autoregressive.hpp"
#include "fields/lines.hpp"

namespace dimtarget::fields {
namespace {

constexpr Index kMargin = 96;        // painted beyond each side of the frame
constexpr double kOpticsBlur = 1.3;  // finer detail would itself be a field of small targets

/// Rises smoothly from 0 to 1 as x goes from about -1 to 1.
float soft_step(float x) { return 0.5F + x / std::sqrt(1 + 4 * x * x); }

class Painter {
 public:
  Painter(Index rows, Index cols, const SceneOptions& options, Threads threads)
      : shape_{rows + 2 * kMargin, cols + 2 * kMargin}, options_(options), threads_(threads) {}

  /// Clouds in a sky that warms towards the horizon, above ranges of hills. In units of the clutter.
  Image far() {
    Image picture = sky();
    if (options_.horizon >= 1) return finished(picture);
    const Image soil = fractal(shape_, 1, 24, 0.5, 2.5), woods = fractal(shape_, 1, 24, 0.75, 2.5);
    const float height = shape_[0] - 2 * kMargin;
    for (int range = 0; range < 3; ++range) {
      const Image ridge = fractal({1, shape_[1]}, 1, 96, 0.9, 1);
      const float base =
          options_.horizon > 0 ? kMargin + height * (options_.horizon + 0.07 * range) : -height;
      const float nearness = (range + 1) / 3.0F;  // haze hides the detail of distant ranges
      each_pixel([&](Index r, Index c) {
        const float depth = r - base - 0.025F * height * ridge[c];
        const float ground = 1.3F + 0.6F * nearness + 0.15F * soft_step(-depth / 40) +
                             nearness * (0.09F * soil(r, c) - 0.4F * soft_step(2 * woods(r, c) - 0.5F));
        picture(r, c) += (ground - picture(r, c)) * std::clamp(0.5F + depth / 2, 0.0F, 1.0F);
      });
    }
    return finished(picture);
  }

  Image trees() {
    Image leaves = fractal(shape_, 1, 8, 0.5, 1);
    for (float& value : leaves) value = 2.3F + 0.15F * value;
    return finished(leaves);
  }

  /// The tree tops are ragged, and stand about where the foreground's share of the frame ends.
  Image tree_cover() {
    Image cover = fractal(shape_, 1, 32, 0.7, 0.7);
    const float height = shape_[0] - 2 * kMargin, top = kMargin + height * (1 - options_.foreground);
    each_pixel([&](Index r, Index c) {
      cover(r, c) = std::clamp(0.5F + 5 * (cover(r, c) + (r - top) / (0.08F * height)), 0.0F, 1.0F);
    });
    return blurred(cover);
  }

 private:
  Image sky() {
    Image picture = fractal(shape_, 1.5, 48, 0.85, 1.8);
    const Image billows = fractal(shape_, 1.5, 24, 0.8, 1.4);
    const float height = shape_[0] - 2 * kMargin;
    each_pixel([&](Index r, Index c) {
      const float density = picture(r, c), clear = 0.9F * (r - kMargin) / height;
      const float cloud = 0.9F + 0.2F * density + 0.13F * billows(r, c);
      picture(r, c) = clear + soft_step(1.3F * density - 0.3F) * (cloud - 0.6F * clear);
    });
    return picture;
  }

  /// A unit-variance sum of smooth fields, an octave apart, whose deviations grow as scale^slope.
  Image fractal(const Shape& shape, double finest, double coarsest, double slope, double stretch) {
    Image sum(shape, 0);
    double variance = 0;
    for (int octave = 0; std::ldexp(finest, octave) <= coarsest; ++octave) {
      const double scale = std::ldexp(finest, octave), power = std::pow(scale, 2 * slope);
      const Autoregressive model{.rho = {std::exp(-2 / scale), std::exp(-2 / (scale * stretch))},
                                 .multiplicity = 4,
                                 .variance = power,
                                 .seed = options_.seed};
      const Image layer = generate(shape, model, channel_++, threads_);
      for (Index i = 0; i < sum.size(); ++i) sum[i] += layer[i];
      variance += power;
    }
    const float gain = 1 / std::sqrt(variance);
    for (float& value : sum) value *= gain;
    return sum;
  }

  Image blurred(const Image& picture) const {
    Image across({1, 9}), down({9, 1});
    for (int i = 0; i < 9; ++i) across[i] = std::exp(-0.5 * std::pow((i - 4) / kOpticsBlur, 2));
    const float total = std::accumulate(across.begin(), across.end(), 0.0F);
    for (int i = 0; i < 9; ++i) down[i] = across[i] /= total;
    return filters::correlate(filters::correlate(picture, across, threads_), down, threads_);
  }

  Image finished(const Image& picture) const {
    Image counts = blurred(picture);
    for (float& value : counts) value = options_.level + options_.clutter * value;
    return counts;
  }

  template <class Task>
  void each_pixel(const Task& task) const {
    parallel_for(shape_[0], threads_, [&](Index r) {
      for (Index c = 0; c < shape_[1]; ++c) task(r, c);
    });
  }

  Shape shape_;
  const SceneOptions& options_;
  Threads threads_;
  std::uint32_t channel_ = kTextures;
};

}  // namespace

Landscape paint_landscape(Index rows, Index cols, const SceneOptions& options, Threads threads) {
  Painter painter(rows, cols, options, threads);
  Landscape landscape{options.background ? *options.background : painter.far(), {}, {}};
  if (options.foreground > 0) {
    landscape.near = painter.trees();
    landscape.opacity = painter.tree_cover();
  }
  return landscape;
}

}  // namespace dimtarget::fields
