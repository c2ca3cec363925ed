#include "fields/autoregressive.hpp"

#include <span>

#include "fields/checks.hpp"
#include "fields/lines.hpp"
#include "fields/matrix.hpp"
#include "fields/random.hpp"

namespace dimtarget::fields {
namespace {

/// The stationary covariance of the stages y[k](i) = rho y[k](i - 1) + y[k - 1](i), fed unit white noise.
Matrix stage_covariance(double rho, int stages) {
  Matrix covariance({stages, stages});
  for (int j = 0; j < stages; ++j) {
    for (int k = 0; k < stages; ++k) {
      double sum = 0, term = 1;  // C(j, l) C(k, l) rho^2l
      for (int l = 0; l <= std::min(j, k); ++l) {
        sum += term;
        term *= rho * rho * (j - l) * (k - l) / ((l + 1) * (l + 1));
      }
      covariance(j, k) = sum / std::pow(1 - rho * rho, j + k + 1);
    }
  }
  return covariance;
}

/// Those stages, each scaled to unit variance.
struct Cascade {
  float rho;
  int stages;
  Vector gains;
  Matrix start;  ///< turns the first white samples into a stationary state

  Cascade(double root, int multiplicity) : rho(root), stages(multiplicity) {
    const Matrix covariance = stage_covariance(root, stages);
    Matrix scaled({stages, stages});
    for (int j = 0; j < stages; ++j) {
      gains.push_back(std::sqrt((j ? covariance(j - 1, j - 1) : 1) / covariance(j, j)));
      for (int k = 0; k < stages; ++k) {
        scaled(j, k) = covariance(j, k) / std::sqrt(covariance(j, j) * covariance(k, k));
      }
    }
    start = Spectrum(scaled).mapped([](double value) { return std::sqrt(std::max(value, 0.0)); });
  }

  /// The result starts at sample stages - 1 of each line.
  void filter(float* values, const Lines& lines) const {
    Array<float> states({stages, lines.count}, 0);
    for (int k = 0; k < stages; ++k) {
      for (int j = 0; j < stages; ++j) {
        for (Index i = 0; i < lines.count; ++i) states(k, i) += start(k, j) * values[lines.offset(i, j)];
      }
    }
    const Sink from{values + lines.offset(0, stages - 1), lines.stride};
    const Index length = lines.length - stages + 1;
    for (int k = 0; k < stages; ++k) {
      for (Index i = 0; i < lines.count; ++i) values[lines.offset(i, stages - 1)] = states(k, i);
      if (lines.are_rows) {
        field_kernels().recur_along(from, lines.count, length, rho, gains[k]);
      } else {
        field_kernels().recur_down(from, length, lines.count, rho, gains[k]);
      }
    }
  }
};

Autoregressive checked(Autoregressive model, std::size_t axes) {
  model.rho = correlations(model.rho, axes, "rho");
  require_within(model.multiplicity, 1, kMaxMultiplicity, "multiplicity");
  require_finite(model.mean, "mean");
  require_non_negative(model.variance, "variance");
  return model;
}

Shape grown(Shape shape, Index by) {
  for (Index& length : shape) length += by;
  return shape;
}

Array<float> without_first(const Array<float>& values, Index count) {
  Array<float> result(grown(values.shape(), -count));
  for (Index r = 0; r < result.rows(); ++r) {
    Index from = 0, stride = 1, rest = r;
    for (Index axis = std::ssize(values.shape()) - 2; axis >= 0; --axis) {
      from += (rest % result.shape()[axis] + count) * stride;
      rest /= result.shape()[axis];
      stride *= values.shape()[axis];
    }
    std::copy_n(values.row(from) + count, result.cols(), result.row(r));
  }
  return result;
}

Array<float> unit_field(Array<float> white, std::span<const double> rho, int multiplicity, Threads threads) {
  for (std::size_t axis = rho.size(); axis-- > 0;) {
    const Cascade cascade(rho[axis], multiplicity);
    for_each_lines(white.shape(), axis, threads,
                   [&](const Lines& lines) { cascade.filter(white.data(), lines); });
  }
  if (multiplicity > 1) return without_first(white, multiplicity - 1);
  return white;
}

Array<float> scaled(Array<float> values, const Autoregressive& model) {
  if (model.mean == 0 && model.variance == 1) return values;
  const float mean = model.mean, deviation = std::sqrt(model.variance);
  for (float& value : values) value = mean + deviation * value;
  return values;
}

Array<float> coloured(Array<float> white, const Autoregressive& model, Threads threads) {
  return scaled(unit_field(std::move(white), model.rho, model.multiplicity, threads), model);
}

}  // namespace

Array<float> colour(Array<float> white, const Autoregressive& model, Threads threads) {
  require_shape(white.shape());
  require_all_finite(white, "white");
  const Autoregressive valid = checked(model, white.shape().size());
  require(std::ranges::min(white.shape()) >= model.multiplicity, "white needs at least ", model.multiplicity,
          " samples along each axis");
  return coloured(std::move(white), valid, threads);
}

Array<float> generate(const Shape& shape, const Autoregressive& model, std::uint32_t channel,
                      Threads threads) {
  require_shape(shape);
  const Autoregressive valid = checked(model, shape.size());
  return coloured(white_noise(grown(shape, model.multiplicity - 1), {model.seed, channel}, 0, threads), valid,
                  threads);
}

Array<float> generate(const Shape& shape, const Autoregressive& model, Threads threads) {
  return generate(shape, model, 0, threads);
}

std::vector<double> correlation(double rho, int multiplicity, Index count) {
  checked({.rho = {rho}, .multiplicity = multiplicity}, 1);
  require_within(count, 0, kMaxElements, "count");
  const Matrix covariance = stage_covariance(rho, multiplicity);
  Vector lagged(covariance.row(multiplicity - 1), covariance.end()), result(count);
  const double variance = lagged.back();
  for (double& value : result) {
    value = lagged.back() / variance;
    double sum = 0;
    for (double& stage : lagged) stage = sum += rho * stage;
  }
  return result;
}

AutoregressiveStream::AutoregressiveStream(Shape shape, Autoregressive model)
    : shape_(std::move(shape)), model_(checked(std::move(model), shape_.size() + 1)) {
  require_shape(shape_);
}

Array<float> AutoregressiveStream::next_innovation(Threads threads) {
  Array<float> white =
      white_noise(grown(shape_, model_.multiplicity - 1), {model_.seed, channel_}, drawn_, threads);
  drawn_ += white.size();
  return unit_field(std::move(white), std::span(model_.rho).subspan(1), model_.multiplicity, threads);
}

Array<float> AutoregressiveStream::next(Threads threads) {
  const Cascade time(model_.rho[0], model_.multiplicity);
  const auto blend = [](Array<float>& stage, float kept, const Array<float>& input, float gain) {
    for (Index i = 0; i < stage.size(); ++i) stage[i] = kept * stage[i] + gain * input[i];
  };
  Array<float> fresh = next_innovation(threads);
  if (stages_.empty()) {
    stages_.assign(time.stages, Array<float>(shape_, 0));
    for (int j = 0; j < time.stages; ++j) {
      if (j > 0) fresh = next_innovation(threads);
      for (int k = 0; k < time.stages; ++k) blend(stages_[k], 1, fresh, time.start(k, j));
    }
  } else {
    for (int k = 0; k < time.stages; ++k)
      blend(stages_[k], time.rho, k ? stages_[k - 1] : fresh, time.gains[k]);
  }
  return scaled(stages_.back(), model_);
}

}  // namespace dimtarget::fields
