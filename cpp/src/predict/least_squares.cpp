#include "dimtarget/adaptive.hpp"
#include "fields/matrix.hpp"
#include "fields/moments.hpp"
#include "fields/window.hpp"
#include "image/plane.hpp"
#include "image/read.hpp"
#include "predict/adaptive_checks.hpp"
#include "predict/adaptive_kernels.hpp"

namespace dimtarget::predictors {

using namespace fields;

namespace {

constexpr double kRidge = 1e-6;  // above the rounding of moments summed in single precision
constexpr int kSegmentWindow = 15;
constexpr int kSegmentTile = 32;

struct Stencil {
  int radius;
  bool centred;

  int pairs() const { return 2 * radius * (radius + 1); }
  /// The pixel and the pairs. Centred pairs sum to 0, so the last says nothing new and is left out.
  int series() const { return pairs() + (centred ? 0 : 1); }
};

/// The samples of one tile, in this thread's buffers: a thread has one at a time.
class Samples {
 public:
  Samples(const Image& frame, const Rect& tile, Stencil stencil)
      : tile_(tile), count_(stencil.series()), size_(tile.rows * tile.cols) {
    thread_local Plane<float> pixels, values;
    const int radius = stencil.radius;
    pixels.reshape(tile.rows + 2 * radius, tile.cols + 2 * radius);
    values.reshape(stencil.pairs() + 2, size_);
    read_mirrored(frame, {tile.row - radius, tile.col - radius, pixels.rows(), pixels.cols()},
                  pixels.at(0, 0));
    series_ = values.at(0, 0);
    adaptive_kernels().pair_up(pixels.at(radius, radius), tile.rows, tile.cols, radius, stencil.centred,
                               series_);
  }

  void add_moments(double* moments) const { add_moments(series_, size_, moments); }

  void add_moments(double* moments, const Array<std::uint8_t>& labels, int label) const {
    thread_local Plane<float> chosen;
    chosen.reshape(count_, size_);
    Index length = 0;
    each_pixel([&](Index i, Index r, Index c) {
      if (labels(r, c) != label) return;
      for (int k = 0; k < count_; ++k) chosen[k][length] = series_[k][i];
      ++length;
    });
    if (length > 0) add_moments(chosen.at(0, 0), length, moments);
  }

  /// Writes the residual where wanted(row, col).
  template <class Wanted>
  void predict(const Vector& weights, Image& residual, const Wanted& wanted) const {
    float* errors = series_[count_];
    std::copy_n(series_[0], size_, errors);
    for (int k = 1; k < count_; ++k) {
      const float weight = weights[k - 1], *values = series_[k];
      for (Index i = 0; i < size_; ++i) errors[i] -= weight * values[i];
    }
    each_pixel([&](Index i, Index r, Index c) {
      if (wanted(r, c)) residual(r, c) = errors[i];
    });
  }

 private:
  void add_moments(Source series, Index length, double* moments) const {
    std::array<const float*, kMaxTaps> starts{};
    for (int k = 0; k < count_; ++k) starts[k] = series[k];
    adaptive_kernels().add_moments(starts.data(), count_, length, moments);
  }

  template <class Task>
  void each_pixel(const Task& task) const {
    for (Index r = 0; r < tile_.rows; ++r) {
      for (Index c = 0; c < tile_.cols; ++c) task(r * tile_.cols + c, tile_.row + r, tile_.col + c);
    }
  }

  Rect tile_;
  int count_;
  Index size_;
  Sink series_;
};

bool everywhere(Index /*row*/, Index /*col*/) { return true; }

/// The weights are 0 for flat data.
Vector solve_moments(const double* moments, int series) {
  const int n = series - 1;
  Matrix normal({n, n});
  double trace = 0;
  for (int i = 0; i < n; ++i) {
    std::copy_n(moments + (i + 1) * series + 1, n, normal.row(i));
    trace += normal(i, i);
  }
  require(std::isfinite(trace + moments[0]),
          "the frame's values are too large to square in single precision");
  return trace > 1e-33 ? solve(normal, Vector(moments + 1, moments + series), kRidge) : Vector(n);
}

/// Tiles of nearly equal size: a sliver left over at an edge would be fitted too well.
struct EvenTiles {
  Index rows, cols, down, across;

  EvenTiles(const Image& frame, Index side)
      : rows(frame.rows()),
        cols(frame.cols()),
        down(std::max<Index>((rows + side / 2) / side, 1)),
        across(std::max<Index>((cols + side / 2) / side, 1)) {}

  Index size() const { return down * across; }
  Rect operator[](Index i) const {
    const Index r = i / across, c = i % across, top = r * rows / down, left = c * cols / across;
    return {top, left, (r + 1) * rows / down - top, (c + 1) * cols / across - left};
  }
};

Array<double> faded(const Array<double>& moments, const Shape& shape, double memory) {
  Array<double> result(shape, 0);
  if (moments.shape() == shape)
    std::ranges::transform(moments, result.begin(), [=](double x) { return memory * x; });
  return result;
}

/// One least-squares predictor for each label. `moments` holds what came before, and gains this frame's.
Image predict_by_class(const Image& frame, Stencil stencil, const Array<std::uint8_t>& labels,
                       Array<double>& moments, Threads threads) {
  const EvenTiles tiles(frame, kSegmentTile);
  const int classes = moments.shape()[0], series = stencil.series();
  Array<double> parts({tiles.down, moments.size()}, 0);
  parallel_for(tiles.down, threads, [&](Index band) {
    for (Index i = band * tiles.across; i < (band + 1) * tiles.across; ++i) {
      const Samples samples(frame, tiles[i], stencil);
      if (classes == 1) samples.add_moments(parts.row(band));
      for (int k = 0; k < classes && classes > 1; ++k) {
        samples.add_moments(parts.row(band) + k * series * series, labels, k);
      }
    }
  });
  for (Index i = 0; i < parts.size(); ++i) moments[i % moments.size()] += parts[i];
  std::vector<Vector> weights(classes);
  for (int k = 0; k < classes; ++k) weights[k] = solve_moments(moments.row(k * series), series);

  Image residual(frame.shape());
  parallel_for(tiles.size(), threads, [&](Index i) {
    const Samples samples(frame, tiles[i], stencil);
    samples.predict(weights[0], residual, everywhere);
    for (int k = 1; k < classes; ++k) {
      samples.predict(weights[k], residual, [&](Index r, Index c) { return labels(r, c) == k; });
    }
  });
  return residual;
}

}  // namespace

TileLeastSquares::TileLeastSquares(Options options) : Resumable(std::move(options)) {
  require_within(options_.radius, 1, kMaxRadius, "radius");
  require_within(options_.tile, 8, 1024, "tile");
  require_memory(options_.memory);
}

Image TileLeastSquares::residual(const Image& frame, Threads threads) {
  require_squarable(frame);
  const Stencil stencil{options_.radius, true};
  const EvenTiles tiles(frame, options_.tile);
  const Shape shape{tiles.down, tiles.across, stencil.series(), stencil.series()};
  require(!options_.frozen || options_.moments.shape() == shape,
          "a frozen predictor needs frames of the size it learnt from");
  Array<double> moments = faded(options_.moments, shape, options_.frozen ? 1 : options_.memory);
  Image residual(frame.shape());
  parallel_for(tiles.size(), threads, [&](Index i) {
    const Samples samples(frame, tiles[i], stencil);
    double* own = moments.row(i * stencil.series());
    if (!options_.frozen) samples.add_moments(own);
    samples.predict(solve_moments(own, stencil.series()), residual, everywhere);
  });
  options_.moments = std::move(moments);
  return residual;
}

PerSegment::PerSegment(Options options) : Resumable(std::move(options)) {
  require_within(options_.radius, 1, kMaxRadius, "radius");
  require_within(options_.classes, 1, kMaxClasses, "classes");
  require_memory(options_.memory);
}

Image PerSegment::residual(const Image& frame, Threads threads) {
  require_squarable(frame);
  const Stencil stencil{options_.radius, options_.centred};
  const Index series = stencil.series();
  Array<double> moments({1, series, series}, 0);
  Image power = predict_by_class(frame, stencil, {}, moments, threads);
  for (float& value : power) value *= value;
  power = window_mean(power, kSegmentWindow, threads);
  const float floor = 1e-4 * mean_of(power) + 1e-37;
  for (float& value : power) value = std::log(value + floor);
  options_.labels = segment(power, options_.classes);

  moments = faded(options_.moments, {options_.classes, series, series}, options_.memory);
  Image residual = predict_by_class(frame, stencil, options_.labels, moments, threads);
  options_.moments = std::move(moments);
  return residual;
}

}  // namespace dimtarget::predictors
