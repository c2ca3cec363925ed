#include "fields/standardised.hpp"

namespace dimtarget::fields {
namespace {

/// What a pixel hands on: the offsets of (a, b) from the prior, their covariance, and the error's variance.
struct Belief {
  double a, b, aa, ab, bb, variance;
};

/// Averaging the two neighbours is a heuristic; the exact filter would carry a whole row's covariance.
Belief predicted(const Belief& left, const Belief& up, double r, double fresh) {
  const double half = r / 2, kept = r * r / 2;
  return {half * (left.a + up.a),   half * (left.b + up.b),           kept * (left.aa + up.aa) + fresh,
          kept * (left.ab + up.ab), kept * (left.bb + up.bb) + fresh, (left.variance + up.variance) / 2};
}

/// Returns the variance that was expected of the error. The slopes are the prediction's in a and b.
double update(Belief& s, double error, double slope_a, double slope_b) {
  const double gain_a = s.aa * slope_a + s.ab * slope_b, gain_b = s.ab * slope_a + s.bb * slope_b;
  const double expected = slope_a * gain_a + slope_b * gain_b + s.variance, inverse = 1 / expected;
  s.a += gain_a * error * inverse;
  s.b += gain_b * error * inverse;
  s.aa -= gain_a * gain_a * inverse;
  s.ab -= gain_a * gain_b * inverse;
  s.bb -= gain_b * gain_b * inverse;
  s.variance = std::max(s.variance * (0.9 + 0.1 * error * error * inverse), 1e-8);
  return expected;
}

}  // namespace

FilteredImage kalman(const Image& image, const Prior& prior) {
  const Standardised standard(image, prior);
  const Image& x = standard.values;
  const double down = standard.rho[0], along = standard.rho[1], r = prior.hidden_rho;
  const double hidden = prior.spread * prior.spread, unit = standard.deviation * standard.deviation;
  const Belief edge{0, 0, hidden, 0, hidden, (1 - down * down) * (1 - along * along)};
  FilteredImage result{Array<float>({2, x.rows(), x.cols()}, clamped_rho(down)), Image(x.shape(), 0),
                       Image(x.shape(), edge.variance * unit)};
  std::fill_n(&result.rho[x.size()], x.size(), clamped_rho(along));
  std::vector<Belief> above(x.cols(), edge);
  for (Index row = 1; row < x.rows(); ++row) {
    Belief belief = edge;
    for (Index col = 1, i = row * x.cols() + 1; col < x.cols(); ++col, ++i) {
      belief = predicted(belief, above[col], r, (1 - r * r) * hidden);
      const double a = std::clamp(along + belief.a, -kMaxLocalRho, kMaxLocalRho);
      const double b = std::clamp(down + belief.b, -kMaxLocalRho, kMaxLocalRho);
      const double left = x[i - 1], up = x[i - x.cols()], corner = x[i - x.cols() - 1];
      const double error = x[i] - a * left - b * (up - a * corner);
      result.rho[i] = b;
      result.rho[x.size() + i] = a;
      result.error[i] = error * standard.deviation;
      result.variance[i] = update(belief, error, left - b * corner, up - a * corner) * unit;
      above[col] = belief;
    }
  }
  return result;
}

}  // namespace dimtarget::fields
