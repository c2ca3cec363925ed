#include "dimtarget/adaptive.hpp"
#include "fields/matrix.hpp"
#include "fields/moments.hpp"
#include "predict/adaptive_checks.hpp"
#include "predict/adaptive_kernels.hpp"

namespace dimtarget::predictors {

using namespace fields;

namespace {

constexpr Index kMaxTargetSide = 21;
constexpr Index kMaxPatches = Index{1} << 16;

Vector values_of(const Image& image) { return {image.begin(), image.end()}; }

void normalise(Vector& values) {
  const double gain = 1 / std::sqrt(dot(values, values));
  for (double& value : values) value *= gain;
}

void add_centred(const Image& patch, float gain, Image& to, Index row, Index col) {
  for (Index r = 0; r < patch.rows(); ++r) {
    for (Index c = 0; c < patch.cols(); ++c) {
      to(row + r - patch.rows() / 2, col + c - patch.cols() / 2) += gain * patch(r, c);
    }
  }
}

/// Calls task(row, col) at places three patches apart, spread evenly. Returns their number.
template <class Task>
Index each_site(const Image& frame, const Image& patch, const Task& task) {
  const Index down = std::max<Index>(frame.rows() / (3 * patch.rows() + 4), 1);
  const Index across = std::max<Index>(frame.cols() / (3 * patch.cols() + 4), 1);
  for (Index i = 0; i < down * across; ++i) {
    task((2 * (i / across) + 1) * frame.rows() / (2 * down),
         (2 * (i % across) + 1) * frame.cols() / (2 * across));
  }
  return down * across;
}

/// The targets are as faint as the residual, so that they barely disturb an adaptive predictor.
Image response_to(const ChannelOptions& o, const Predictor& predictor, Image frame, const Image& clean,
                  Threads threads) {
  const float gain = std::sqrt(mean_square(clean) / (mean_square(o.target) * o.target.size()));
  const Index count =
      each_site(frame, o.weights, [&](Index r, Index c) { add_centred(o.target, gain, frame, r, c); });
  const Image marked = predictor.clone()->residual(frame, threads);
  Image response(o.weights.shape(), 0);
  each_site(frame, response, [&](Index row, Index col) {
    for (Index i = 0; i < response.size(); ++i) {
      const Index r = row + i / response.cols() - response.rows() / 2;
      const Index c = col + i % response.cols() - response.cols() / 2;
      response[i] += (marked(r, c) - clean(r, c)) / (gain * count);
    }
  });
  return response;
}

/// Calls task(starts, length) on evenly spaced rows of patches: pixel i of patch n is starts[i][n].
template <class Task>
Index each_patch_row(const Image& residual, const Image& patch, const Task& task) {
  const Index rows = residual.rows() - patch.rows() + 1, length = residual.cols() - patch.cols() + 1;
  const Index used = std::clamp<Index>(kMaxPatches / length, 1, rows);
  std::vector<const float*> starts(patch.size());
  for (Index k = 0; k < used; ++k) {
    const Index top = (2 * k + 1) * rows / (2 * used);
    for (Index i = 0; i < patch.size(); ++i) starts[i] = &residual(top + i / patch.cols(), i % patch.cols());
    task(starts, length);
  }
  return used * length;
}

Matrix patch_covariance(const Image& residual, const Image& patch) {
  Matrix moments({patch.size(), patch.size()}, 0);
  const Index count = each_patch_row(residual, patch, [&](const auto& starts, Index length) {
    adaptive_kernels().add_moments(starts.data(), patch.size(), length, moments.data());
  });
  for (double& value : moments) value /= count;
  return moments;
}

/// The pseudo-gradient ascent of c'h / sqrt(c'Rc), one patch at a time. Its fixed point is R^-1 h.
Vector climb(ChannelOptions& o, const Image& residual) {
  Vector weights = values_of(o.weights), patch(weights.size());
  const Vector response = values_of(o.response);
  const double step = o.step / std::sqrt(dot(response, response)),
               typical = dot(weights, product(o.moments, weights));
  if (!(o.power > 0)) o.power = typical;
  each_patch_row(residual, o.weights, [&](const auto& starts, Index length) {
    for (Index n = 0; n < length; ++n) {
      for (std::size_t i = 0; i < patch.size(); ++i) patch[i] = starts[i][n];
      const double statistic = dot(weights, patch);
      o.power = std::max(o.power + 0.01 * (statistic * statistic - o.power), 1e-6 * typical);
      const double pull = dot(weights, response) * statistic / o.power;
      for (std::size_t i = 0; i < patch.size(); ++i) weights[i] += step * (response[i] - pull * patch[i]);
      normalise(weights);
    }
  });
  return weights;
}

template <class T>
void remember(Array<T>& old, Array<T> fresh, double memory) {
  if (old.shape() == fresh.shape()) {
    for (Index i = 0; i < fresh.size(); ++i) fresh[i] += memory * (old[i] - fresh[i]);
  }
  old = std::move(fresh);
}

void set_weights(Image& weights, Vector values) {
  normalise(values);
  require_all_finite(values, "the adapted weights");
  std::ranges::copy(values, weights.begin());
}

}  // namespace

TrainingChannel::TrainingChannel(Options options) : options_(std::move(options)) {
  Options& o = options_;
  require_odd_sides(o.target, "target");
  require_within(std::max(o.target.rows(), o.target.cols()), 1, kMaxTargetSide, "the target's side");
  require(mean_square(o.target) > 0, "target must not be all 0");
  require_within(o.margin, 0, 5, "margin");
  require_chance(o.step, "step");
  require_memory(o.memory);
  const Shape shape{o.target.rows() + 2 * o.margin, o.target.cols() + 2 * o.margin};
  if (o.weights.shape() == shape) return;
  o.weights = Image(shape, 0);
  add_centred(o.target, 1, o.weights, shape[0] / 2, shape[1] / 2);
  set_weights(o.weights, values_of(o.weights));
}

Image TrainingChannel::update(const Predictor& predictor, const Image& frame, Threads threads) {
  require_squarable(frame);
  Options& o = options_;
  require(frame.rows() >= 3 * o.weights.rows() && frame.cols() >= 3 * o.weights.cols(),
          "the training channel needs a frame of at least ", 3 * o.weights.rows(), " x ",
          3 * o.weights.cols());
  const Image clean = predictor.clone()->residual(frame, threads);
  Matrix moments = patch_covariance(clean, o.weights);
  if (mean_square(moments) == 0) return o.weights;  // a flat frame teaches nothing
  Image response = response_to(o, predictor, frame, clean, threads);
  if (mean_square(response) == 0) return o.weights;
  remember(o.response, std::move(response), o.memory);
  remember(o.moments, std::move(moments), o.memory);
  set_weights(o.weights,
              o.method == Training::direct ? solve(o.moments, values_of(o.response), 1e-6) : climb(o, clean));
  return o.weights;
}

double TrainingChannel::deflection() const {
  const Vector weights = values_of(options_.weights);
  const Index n = std::ssize(weights);
  require(options_.response.size() == n && options_.moments.shape() == Shape{n, n},
          "the training channel has learnt from no frame yet");
  return dot(weights, values_of(options_.response)) /
         std::sqrt(dot(weights, product(options_.moments, weights)));
}

}  // namespace dimtarget::predictors
