#include "dimtarget/adaptive.hpp"
#include "fields/moments.hpp"
#include "image/plane.hpp"
#include "image/read.hpp"
#include "predict/adaptive_checks.hpp"
#include "predict/adaptive_kernels.hpp"

namespace dimtarget::predictors {

using namespace fields;

namespace {

double step_of(const PseudoGradientOptions& o) {
  return o.step.value_or(o.rule == Rule::sign ? 0.003 : 0.01);
}

}  // namespace

PseudoGradient::PseudoGradient(Options options) : Resumable(std::move(options)) {
  Options& o = options_;
  require_within(o.radius, 1, kMaxRadius, "radius");
  require_positive(step_of(o), "step");
  require_within(o.decay.value_or(1), 1, kMaxMagnitude, "decay");
  const int pairs = 2 * o.radius * (o.radius + 1);
  const std::size_t slots = o.paired ? pairs : 2 * pairs + 1;  // unpaired, the pixel's own slot is unused
  if (o.weights.empty()) o.weights.assign(slots, o.stable ? 0 : (o.paired ? 1.0F : 0.5F) / pairs);
  require(o.weights.size() == slots, "weights must have ", slots, " values");
}

Image PseudoGradient::residual(const Image& frame, Threads /*threads*/) {
  require_squarable(frame);
  Options& o = options_;
  const Index rows = frame.rows(), cols = frame.cols();
  const int side = 2 * o.radius + 1;
  Plane<float> padded;
  padded.reshape(rows + side - 1, cols + side - 1);
  read_mirrored(frame, {-o.radius, -o.radius, padded.rows(), padded.cols()}, padded.at(0, 0));

  const Index length = padded.cols() * side;
  std::vector<float> strip(length + kMaxTaps), reversed = strip, weights = o.weights;
  weights.resize(kMaxTaps);
  float power = o.power;
  const double ageing = o.decay ? 1 / *o.decay : 0;
  Image residual(frame.shape());
  for (Index r = 0; r < rows; ++r) {
    for (int i = 0; i < side; ++i) {
      const float* row = padded[r + i];
      for (Index c = 0; c < padded.cols(); ++c) strip[c * side + i] = row[c];
    }
    if (o.paired) std::reverse_copy(strip.begin(), strip.begin() + length, reversed.begin());
    const Scan row{.strip = strip.data(),
                   .reversed = reversed.data(),
                   .side = side,
                   .cols = cols,
                   .backwards = o.serpentine && r % 2 == 1,
                   .paired = o.paired,
                   .stable = o.stable,
                   .sign = o.rule == Rule::sign,
                   .step = static_cast<float>(step_of(o)),
                   .age = static_cast<float>(1 + (o.pixels_seen + r * cols) * ageing),
                   .ageing = static_cast<float>(ageing)};
    adaptive_kernels().scan(row, weights.data(), power, residual.row(r));
  }
  require(mean_square(residual) <= 100 * mean_square(frame),
          "the pseudo-gradient predictor diverged with step ", step_of(o),
          o.stable ? "; lower it" : "; lower it, or use the stable form");
  std::copy_n(weights.begin(), o.weights.size(), o.weights.begin());
  o.power = power;
  o.pixels_seen += frame.size();
  return residual;
}

}  // namespace dimtarget::predictors
