#include <numbers>

#include "fields/checks.hpp"
#include "fields/landscape.hpp"
#include "fields/traffic.hpp"
#include "image/parallel.hpp"
#include "image/plane.hpp"

namespace dimtarget::fields {
namespace {

constexpr Index kMaxSide = 16384;
constexpr double kWidthInSigmas = 2.354820045;

SceneOptions checked(Index rows, Index cols, const SceneOptions& options) {
  for (const Index side : {rows, cols}) require_within(side, 1, kMaxSide, "each side of a scene");
  require_finite(options.level, "level");
  require_non_negative(options.clutter, "clutter");
  require_within(options.horizon, 0, 1, "horizon");
  if (options.background) require_image(*options.background, "background");
  require_within(options.foreground, 0, 1, "foreground");
  require_within(options.parallax, 0, 100, "parallax");
  for (const double step : options.pan) require_within(step, -kMaxSide, kMaxSide, "pan");
  require_within(options.jitter, 0, kMaxSide, "jitter");
  require_within(options.rotation, -180, 180, "rotation");
  require_within(options.zoom, -0.5, 1, "zoom");
  require_non_negative(options.noise, "noise");
  require_non_negative(options.stripes, "stripes");
  require_finite(options.hot_excess, "hot_excess");
  require_within(options.hot_pixels, 0, rows * cols / 4.0, "hot_pixels");
  require_within(options.dead_pixels, 0, rows * cols / 4.0, "dead_pixels");
  return options;
}

/// Takes a frame's pixel to the world: it turns and scales about the frame's centre, and then shifts.
struct Pose {
  Point centre, shift;
  double cosine, sine;  ///< divided by the magnification

  Point to_world(double row, double col) const {
    const double down = row - centre[0], across = col - centre[1];
    return {centre[0] + shift[0] + cosine * down + sine * across,
            centre[1] + shift[1] + cosine * across - sine * down};
  }

  Point to_frame(Point world) const {
    const double down = world[0] - centre[0] - shift[0], across = world[1] - centre[1] - shift[1];
    const double area = cosine * cosine + sine * sine;
    return {centre[0] + (cosine * down - sine * across) / area,
            centre[1] + (cosine * across + sine * down) / area};
  }
};

/// The four Catmull-Rom weights around a coordinate, and the first index they apply to.
struct Taps {
  Index first;
  std::array<float, 4> weights;

  explicit Taps(double x) {
    Index whole = static_cast<Index>(x);
    whole -= x < whole;
    const float t = x - whole, s = 1 - t;
    first = whole - 1;
    weights = {-0.5F * t * s * s, s * (1 + t - 1.5F * t * t), t * (1 + s - 1.5F * s * s), -0.5F * s * t * t};
  }
};

float sample(const Image& picture, Index rows, Index cols, const Taps& down, const Taps& across) {
  std::array<float, 4> sums{};
  const bool inside = across.first >= 0 && across.first + 4 <= cols;
  const float base = picture[0];  // the weights' rounding then cannot ripple a high level
  for (int i = 0; i < 4; ++i) {
    const float* row = picture.data() + mirror(down.first + i, rows) * cols;
    if (inside) {
      for (int j = 0; j < 4; ++j) sums[j] += down.weights[i] * (row[across.first + j] - base);
    } else {
      for (int j = 0; j < 4; ++j) sums[j] += down.weights[i] * (row[mirror(across.first + j, cols)] - base);
    }
  }
  float value = 0;
  for (int j = 0; j < 4; ++j) value += across.weights[j] * sums[j];
  return base + value;
}

Image view(const Image& picture, const Pose& pose, const Shape& shape, Threads threads) {
  Image image(shape);
  const Index rows = picture.rows(), cols = picture.cols();
  const Index top = (rows - shape[0]) / 2, left = (cols - shape[1]) / 2;
  parallel_for(shape[0], threads, [&](Index r) {
    float* out = image.row(r);
    for (Index c = 0; c < shape[1]; ++c) {
      const Point world = pose.to_world(r, c);
      out[c] = sample(picture, rows, cols, Taps(world[0] + top), Taps(world[1] + left));
    }
  });
  return image;
}

void draw_spot(Image& image, Point centre, double amplitude, double size) {
  const double sigma = size / kWidthInSigmas;
  const auto range = [&](double middle, Index length) {
    return std::pair<Index, Index>(std::clamp<double>(middle - 5 * sigma, 0, length),
                                   std::clamp<double>(middle + 5 * sigma + 1, 0, length));
  };
  const auto [top, bottom] = range(centre[0], image.rows());
  const auto [left, right] = range(centre[1], image.cols());
  for (Index r = top; r < bottom; ++r) {
    for (Index c = left; c < right; ++c) {
      const double down = (r - centre[0]) / sigma, across = (c - centre[1]) / sigma;
      image(r, c) += amplitude * std::exp(-0.5 * (down * down + across * across));
    }
  }
}

/// The faults that stay with the pixels.
struct Sensor {
  Image offsets;
  Array<std::int8_t> defects;

  Sensor(Index rows, Index cols, const SceneOptions& options)
      : offsets({rows, cols}), defects({rows, cols}, 0) {
    Draws draws({options.seed, kSensor});
    for (Index c = 0; c < cols; ++c) offsets[c] = options.stripes * draws.normal();
    for (Index r = 1; r < rows; ++r) std::copy_n(offsets.data(), cols, offsets.row(r));
    for (int placed = 0; placed < options.hot_pixels + options.dead_pixels;) {
      const auto r = static_cast<Index>(draws.uniform(0, rows)),
                 c = static_cast<Index>(draws.uniform(0, cols));
      if (defects(r, c) != 0) continue;
      defects(r, c) = placed++ < options.hot_pixels ? 1 : -1;
      offsets(r, c) += options.hot_excess * draws.uniform(0.5, 1.5);
    }
  }

  void read_out(Image& image, const Image& white, float noise) const {
    for (Index i = 0; i < image.size(); ++i) {
      image[i] = (image[i] + offsets[i] + noise * white[i]) * (defects[i] >= 0);
    }
  }
};

}  // namespace

struct Scene::State {
  Shape shape;
  SceneOptions options;
  Traffic traffic;
  Landscape landscape;
  Sensor sensor;
  Draws shake;
  Index frame = 0;

  Pose aim() {
    const double angle = options.rotation * frame * std::numbers::pi / 180;
    const double magnification = std::clamp(std::pow(1 + options.zoom, frame), 1. / 8, 8.);
    return {{(shape[0] - 1) / 2.0, (shape[1] - 1) / 2.0},
            {options.pan[0] * frame + options.jitter * shake.normal(),
             options.pan[1] * frame + options.jitter * shake.normal()},
            std::cos(angle) / magnification,
            std::sin(angle) / magnification};
  }

  Image clutter(Pose pose, Threads threads) const {
    Image image = view(landscape.far, pose, shape, threads);
    if (landscape.near.empty()) return image;
    for (double& x : pose.shift) x *= options.parallax;
    const Image near = view(landscape.near, pose, shape, threads);
    const Image opacity = view(landscape.opacity, pose, shape, threads);
    for (Index i = 0; i < image.size(); ++i) image[i] += opacity[i] * (near[i] - image[i]);
    return image;
  }

  std::vector<TruthRow> draw_targets(Image& image, const Pose& pose) const {
    std::vector<TruthRow> truth;
    for (Index track = 0; track < std::ssize(traffic.movers()); ++track) {
      const Traffic::Mover& mover = traffic.movers()[track];
      if (!mover.present(frame)) continue;
      const Point at = pose.to_frame(mover.position());
      const double amplitude = mover.amplitude(frame), box = 1.5 * mover.target.size;
      draw_spot(image, at, amplitude, mover.target.size);
      if (at[0] < -0.5 || at[0] >= shape[0] - 0.5 || at[1] < -0.5 || at[1] >= shape[1] - 0.5) continue;
      truth.push_back({frame, at[0], at[1], box, box, track, mover.target.label, mover.group, amplitude});
    }
    return truth;
  }
};

Scene::Scene(Index rows, Index cols, const SceneOptions& options, Threads threads)
    : state_(new State{{rows, cols},
                       checked(rows, cols, options),
                       Traffic(rows, cols, options),
                       paint_landscape(rows, cols, options, threads),
                       Sensor(rows, cols, options),
                       Draws({options.seed, kCamera})}) {}

Scene::Scene(Scene&&) noexcept = default;
Scene& Scene::operator=(Scene&&) noexcept = default;
Scene::~Scene() = default;

SceneFrame Scene::next(Threads threads) {
  State& s = *state_;
  const Pose pose = s.aim();
  Image image = s.clutter(pose, threads);
  std::vector<TruthRow> truth = s.draw_targets(image, pose);
  const Image white = white_noise(s.shape, {s.options.seed, kNoise}, s.frame * image.size(), threads);
  s.sensor.read_out(image, white, s.options.noise);
  s.traffic.advance();
  ++s.frame;
  const Point origin = pose.to_world(0, 0);
  return {std::move(image),
          std::move(truth),
          {pose.cosine, pose.sine, origin[0], -pose.sine, pose.cosine, origin[1]}};
}

Array<std::int8_t> Scene::defects() const { return state_->sensor.defects; }

}  // namespace dimtarget::fields
