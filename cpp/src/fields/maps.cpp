#include "dimtarget/image.hpp"
#include "fields/smoother.hpp"
#include "fields/standardised.hpp"
#include "fields/window.hpp"

namespace dimtarget::fields {
namespace {

constexpr int kVarianceWindow = 15;

Image transposed(const Image& image) {
  return to_image(
      {image.data(), image.cols(), image.rows(), sizeof(float), image.cols() * Index{sizeof(float)}});
}

/// Undoes the pass down the columns, which leaves each row a 1-D process.
Image row_processes(const Image& x, const Image& down) {
  Image t = x;
  for (Index i = x.cols(); i < x.size(); ++i) {
    t[i] = (x[i] - down[i] * x[i - x.cols()]) / std::sqrt(1 - down[i] * down[i]);
  }
  return t;
}

/// The mean of the finite values in each pixel's window; 0 where there are none.
Image local_mean(Image values, Threads threads) {
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (std::ranges::all_of(values, is_finite)) return window_mean(values, kVarianceWindow, threads);
  Image share(values.shape());
  for (Index i = 0; i < values.size(); ++i) {
    share[i] = is_finite(values[i]);
    if (!is_finite(values[i])) values[i] = 0;
  }
  share = window_mean(share, kVarianceWindow, threads);
  values = window_mean(values, kVarianceWindow, threads);
  for (Index i = 0; i < values.size(); ++i) values[i] = share[i] > 0 ? values[i] / share[i] : 0;
  return values;
}

Image innovation_variance(const Image& t, const Image& along, Threads threads) {
  Image squares(t.shape()), power = t;
  for (float& value : power) value *= value;
  for (Index r = 0; r < t.rows(); ++r) {
    for (Index c = 0; c < t.cols(); ++c) {
      const float error = t(r, c) - (c > 0 ? along(r, c) * t(r, c - 1) : 0);
      squares(r, c) = error * error;
    }
  }
  Image variance = local_mean(std::move(squares), threads);
  power = local_mean(std::move(power), threads);
  // No less than the largest allowed correlation leaves. This bounds the weights on smooth images.
  constexpr float kLeastShare = 1 - kMaxLocalRho * kMaxLocalRho;
  for (Index i = 0; i < t.size(); ++i) variance[i] = std::max(variance[i], kLeastShare * power[i] + 1e-20F);
  return variance;
}

struct Solver {
  const Prior& prior;
  const MapOptions& options;
  double unit;  ///< the variance of the image before it was standardised
  Threads threads;
  CorrelationMaps& report;

  void update(Image& along, double centre, const Image& x, const Image& down) const {
    const Image t = row_processes(x, down);
    const Image variance = options.innovation_variance ? Image(t.shape(), *options.innovation_variance / unit)
                                                       : innovation_variance(t, along, threads);
    Array<double> weights({t.rows(), quick_width(t.cols())}, 0), right = weights;
    for (Index r = 0; r < t.rows(); ++r) {
      for (Index c = 1; c < t.cols(); ++c) {
        if (!std::isfinite(t(r, c - 1) + t(r, c))) continue;  // a gap leaves the prior alone
        const double u = t(r, c - 1), share = u / variance(r, c);
        weights(r, c) = share * u;
        right(r, c) = share * (t(r, c) - centre * u);
      }
    }
    const Smoothed p = smooth(weights, std::move(right), prior, options, threads);
    for (Index r = 0; r < t.rows(); ++r) {
      for (Index c = 0; c < t.cols(); ++c) along(r, c) = clamped_rho(centre + p.values(r, c));
    }
    report.iterations.push_back(p.iterations);
    report.converged = report.converged && p.converged;
  }
};

}  // namespace

// Swapping the axes is approximate: the two passes commute only where the correlations are smooth.
CorrelationMaps correlation_maps(const Image& image, const Prior& prior, const MapOptions& options,
                                 Threads threads) {
  const Standardised x(image, prior, Gaps::kept);
  require_within(options.rounds, 1, 100, "rounds");
  require_within(options.max_iterations, 1, 1e6, "max_iterations");
  const double unit = x.deviation > 0 ? x.deviation * x.deviation : 1;
  require_within(options.innovation_variance.value_or(unit), 1e-20 * unit, 1e20 * unit,
                 "innovation_variance");
  CorrelationMaps maps{Array<float>({2, image.rows(), image.cols()}), {}};
  const Solver solver{prior, options, unit, threads, maps};
  const Image turned = transposed(x.values);
  Image down(turned.shape(), clamped_rho(x.rho[0])), along(image.shape(), clamped_rho(x.rho[1]));
  for (int round = 0; round < options.rounds; ++round) {
    solver.update(along, x.rho[1], x.values, transposed(down));
    solver.update(down, x.rho[0], turned, transposed(along));
  }
  std::ranges::copy(along, std::ranges::copy(transposed(down), maps.rho.begin()).out);
  return maps;
}

}  // namespace dimtarget::fields
