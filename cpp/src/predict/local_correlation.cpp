#include "dimtarget/adaptive.hpp"
#include "fields/standardised.hpp"
#include "predict/adaptive_checks.hpp"

namespace dimtarget::predictors {

using namespace fields;

namespace {

/// W' W x, where W x are the innovations. They alone would lose most detections, as a target's energy is
/// spread over four of them. W is 0 in the first row and column.
Image whiten_twice(const Image& x, const Array<float>& rho, float gain) {
  const Index cols = x.cols();
  Image result(x.shape(), 0);
  for (Index row = 1; row < x.rows(); ++row) {
    for (Index i = row * cols + 1; i < (row + 1) * cols; ++i) {
      const float b = rho[i], a = rho[x.size() + i];
      const float error = gain * (x[i] - a * x[i - 1] - b * (x[i - cols] - a * x[i - cols - 1]));
      result[i] += error;
      result[i - 1] -= a * error;
      result[i - cols] -= b * error;
      result[i - cols - 1] += a * b * error;
    }
  }
  return result;
}

}  // namespace

DoublyStochastic::DoublyStochastic(Options options) : Resumable(std::move(options)) {
  check(options_.prior);
  require_memory(options_.memory);
}

Image DoublyStochastic::residual(const Image& frame, Threads threads) {
  Standardised x(frame, options_.prior);
  PerAxis& rho = options_.rho;
  if (rho.size() != 2) rho = x.rho;
  for (const int axis : {0, 1}) rho[axis] = std::lerp(x.rho[axis], rho[axis], options_.memory);
  const Prior prior{rho, options_.prior.hidden_rho, options_.prior.spread, 0};
  const Array<float> local = options_.estimator == Estimator::map
                                 ? correlation_maps(x.values, prior, {}, threads).rho
                                 : kalman(x.values, prior).rho;
  // This gives the pixel itself a weight of 1 where the correlations are the prior's.
  return whiten_twice(x.values, local, x.deviation / ((1 + rho[0] * rho[0]) * (1 + rho[1] * rho[1])));
}

}  // namespace dimtarget::predictors
