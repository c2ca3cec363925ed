#include "fields/autoregressive.hpp"
#include "fields/checks.hpp"
#include "fields/lines.hpp"
#include "fields/random.hpp"

namespace dimtarget::fields {
namespace {

// The seed's channels. The correlation along axis k takes kRho + k.
enum Channel : std::uint32_t { kValues, kMean, kGain, kRho };

DoublyStochastic checked(DoublyStochastic model, std::size_t axes) {
  model.rho = correlations(model.rho, axes, "rho");
  model.hidden_rho = correlations(model.hidden_rho, axes, "hidden_rho");
  model.spread = per_axis(model.spread, axes, "spread");
  for (const double spread : model.spread) require_non_negative(spread, "spread");
  require_finite(model.mean, "mean");
  require_non_negative(model.variance, "variance");
  require_non_negative(model.mean_spread, "mean_spread");
  require_within(model.gain_spread, 0, 5, "gain_spread");
  return model;
}

/// Unit-variance values, correlated along the axes of `white`. The model may have time as one more axis.
/// Each step mixes two independent unit terms, so the variance is 1 whatever the hidden fields are.
template <class Hidden>
Field unit_field(Array<float> white, const DoublyStochastic& model, const Hidden& hidden, Threads threads) {
  const FieldKernels& kernels = field_kernels();
  Shape stacked = white.shape();
  stacked.insert(stacked.begin(), std::ssize(model.rho));
  Field field{std::move(white), Array<float>(stacked), {}, {}};
  const Index size = field.values.size();
  const std::size_t time_axes = model.rho.size() - field.values.shape().size();
  for (std::size_t axis = model.rho.size(); axis-- > 0;) {
    float* rho = &field.rho[axis * size];
    const Array<float> g = hidden(kRho + axis);
    for_each_span(size, threads, [&](Index begin, Index count) {
      kernels.squash(&g[begin], count, std::atanh(model.rho[axis]), model.spread[axis], rho + begin);
    });
    if (axis < time_axes) break;
    for_each_lines(field.values.shape(), axis - time_axes, threads, [&](const Lines& lines) {
      const Sink x{&field.values[lines.first], lines.stride};
      const Source local{rho + lines.first, lines.stride};
      if (lines.are_rows) return kernels.mix_along(x, local, lines.count, lines.length);
      kernels.mix_down(x, local, lines.length, lines.count);
    });
  }
  return field;
}

template <class Hidden>
void apply_mean_and_gain(Field& field, const DoublyStochastic& model, const Hidden& hidden) {
  const float mean = model.mean, deviation = std::sqrt(model.variance), spread = model.gain_spread;
  if (model.mean_spread > 0) field.mean = hidden(kMean);
  if (model.gain_spread > 0) field.gain = hidden(kGain);
  for (float& g : field.mean) g = mean + model.mean_spread * g;
  for (float& g : field.gain) g = deviation * std::exp(spread * (g - spread));  // its square averages 1
  for (Index i = 0; i < field.values.size(); ++i) {
    field.values[i] = (field.mean.empty() ? mean : field.mean[i]) +
                      (field.gain.empty() ? deviation : field.gain[i]) * field.values[i];
  }
}

}  // namespace

Field generate(const Shape& shape, const DoublyStochastic& model, Threads threads) {
  require_shape(shape);
  const DoublyStochastic valid = checked(model, shape.size());
  const auto hidden = [&](std::uint32_t channel) {
    return generate(shape, {.rho = valid.hidden_rho, .seed = valid.seed}, channel, threads);
  };
  Field field = unit_field(white_noise(shape, {valid.seed, kValues}, 0, threads), valid, hidden, threads);
  apply_mean_and_gain(field, valid, hidden);
  return field;
}

DoublyStochasticStream::DoublyStochasticStream(Shape shape, DoublyStochastic model)
    : shape_(std::move(shape)), model_(checked(std::move(model), shape_.size() + 1)) {
  for (std::uint32_t channel = 0; channel < kRho + model_.rho.size(); ++channel) {
    hidden_.emplace_back(shape_, Autoregressive{.rho = model_.hidden_rho, .seed = model_.seed});
    hidden_.back().channel_ = channel;
  }
}

Field DoublyStochasticStream::next(Threads threads) {
  const auto hidden = [&](std::uint32_t channel) { return hidden_[channel].next(threads); };
  Field field = unit_field(white_noise(shape_, {model_.seed, kValues}, frame_ * previous_.size(), threads),
                           model_, hidden, threads);
  for (Index i = 0; i < previous_.size(); ++i) {
    const float rho = field.rho[i];
    field.values[i] = rho * previous_[i] + std::sqrt(1 - rho * rho) * field.values[i];
  }
  previous_ = field.values;
  ++frame_;
  apply_mean_and_gain(field, model_, hidden);
  return field;
}

Sequence generate(Index length, const Additive& model, std::uint64_t seed, std::optional<double> limit) {
  check(model);
  require_shape({length});
  if (limit) require_positive(*limit, "limit");
  const double bound = limit.value_or(kMaxMagnitude), gain = std::sqrt(model.innovation_variance);
  const Array<float> g = generate({length}, {.rho = {model.hidden_rho}, .seed = seed}, kRho, 1);
  const Array<float> white = white_noise({length}, {seed, kValues}, 0, 1);
  Sequence sequence{Array<double>({length}), Array<double>({length})};
  double x = 0;
  for (Index i = 0; i < length; ++i) {
    sequence.values[i] = x;
    sequence.rho[i] = std::clamp(model.rho + model.spread * g[i], -bound, bound);
    x = sequence.rho[i] * x + gain * white[i];
  }
  require(std::isfinite(x), "the sequence diverged; lower rho or spread, or set a limit");
  return sequence;
}

}  // namespace dimtarget::fields
