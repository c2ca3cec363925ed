#include "detect/anomaly.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>

#include "image/local_mean.hpp"
#include "image/order.hpp"
#include "image/rect.hpp"
#include "image/survey.hpp"

namespace dimtarget {
namespace {

Eigen::Map<Eigen::ArrayXf> values_of(Image& image) { return {image.data(), image.size()}; }

/// Up to 4096 pixels that are not ignored, by their index.
std::vector<Index> sample_of(const Image& image) {
  std::vector<Index> sample;
  for (Index i = 0; i < std::min<Index>(image.size(), 4096); ++i) {
    const auto [r, c] = scattered_point(i, image.rows(), image.cols());
    if (!std::isnan(image(r, c))) sample.push_back(r * image.cols() + c);
  }
  return sample;
}

float quantile_of(const Image& image, double share) {
  std::vector<float> values{0};
  for (const Index i : sample_of(image)) values.push_back(image[i]);
  return quantile(values, share);
}

/// Makes the components uncorrelated and of equal variance. A second fit gives the anomalies little weight.
Eigen::MatrixXf whitener(const std::vector<Image>& components) {
  const std::vector<Index> sample = sample_of(components[0]);
  const Index count = std::ssize(components);
  Eigen::MatrixXd pixels(count, sample.size());
  for (Index i = 0; i < pixels.size(); ++i) pixels(i) = components[i % count][sample[i / count]];
  const auto fit = [&] {
    Eigen::MatrixXd covariance = pixels * pixels.transpose() / (pixels.cols() + 1.0);
    covariance.diagonal().array() += 1e-10 * covariance.trace() + 1e-12;
    return Eigen::MatrixXd(covariance.llt().matrixL().solve(Eigen::MatrixXd::Identity(count, count)));
  };
  const Eigen::Array<double, 1, Eigen::Dynamic> distances = (fit() * pixels).colwise().squaredNorm();
  std::vector<double> order(distances.begin(), distances.end());
  order.push_back(0);
  const double typical = quantile(order, 0.5) + 1e-6;
  pixels.array().rowwise() *= (2 * typical / (distances + typical)).sqrt().eval();
  return fit().cast<float>();
}

}  // namespace

Image anomaly_distances(const BandImages& bands, const Image& precision) {
  constexpr Index kChunk = 2048;
  const Eigen::MatrixXf weights = whitener(bands.components);
  Image distances(bands.main.shape(), 0);
  Eigen::ArrayXf white;
  for (Index first = 0; first < distances.size(); first += kChunk) {
    const Index count = std::min(kChunk, distances.size() - first);
    for (Index i = 0; i < weights.rows(); ++i) {
      white.setZero(count);
      for (Index j = 0; j <= i; ++j)
        white += weights(i, j) * Eigen::Map<const Eigen::ArrayXf>(bands.components[j].data() + first, count);
      values_of(distances).segment(first, count) += white.square();
    }
  }
  for (Index i = 0; i < precision.size(); ++i) distances[i] *= precision[i] * precision[i];
  return distances;
}

// The cube root of chi-square with k degrees has a deviation of about sqrt(2 / 9k) times its median.
bool is_chi_square(const Image& distances, Index components) {
  const double spread = std::cbrt(quantile_of(distances, 0.841) / (quantile_of(distances, 0.5) + 1e-9)) - 1;
  return spread < 1.3 * std::sqrt(2.0 / (9 * components));
}

Image as_searchable(Image distances, bool chi_square) {
  values_of(distances) = ((values_of(distances) + 1e-9f).log() / (chi_square ? 3 : 2)).exp();
  return distances;
}

void measure_anomalies(const BandImages& bands, Polarity polarity, std::vector<Detection>& rows) {
  const Rect area{0, 0, bands.main.rows(), bands.main.cols()};
  const double sought = polarity == Polarity::both ? 0 : polarity == Polarity::bright ? 1 : -1;
  std::vector<Detection> kept;
  for (Detection row : rows) {
    const Index r = std::lround(row.row), c = std::lround(row.col);
    double energy = 0, around = 0, squares = 0, count = 0;
    for (const Image& component : bands.components) energy += std::pow(component(r, c), 2);
    (Rect::near(r, c, 2 + 2 * row.size) & area).for_each([&](Index i, Index j) {
      const double step = bands.main(i, j) - bands.main(r, c);
      if (!std::isnan(step)) around += step, squares += step * step, count += 1;
    });
    const double excess = std::sqrt(energy), brightness = -around / count;
    const double clutter = std::sqrt(std::max(squares / count - brightness * brightness, 0.0));
    if (!(excess > 0) || sought * brightness < -std::max(0.25 * excess, 3 * clutter)) continue;
    const double amplitude = std::copysign(excess * bands.unit, sought != 0 ? sought : brightness);
    row.flux *= amplitude / row.amplitude;
    row.amplitude = amplitude;
    kept.push_back(row);
  }
  rows = std::move(kept);
}

Image anomaly_scores(Image distances, Threads threads) {
  constexpr float kOuter = 21, kInner = 7;
  constexpr float kLocalShare = 0.6f;  // the rest of the divisor is the whole frame's
  const float typical = quantile_of(distances, 0.5) + 1e-9f;
  Eigen::Map<Eigen::ArrayXf> values = values_of(distances);
  values = (values / typical + 0.1f).log();
  Image outer = local_mean(distances, kOuter, threads), inner = local_mean(distances, kInner, threads);
  const auto ring = (kOuter * kOuter * values_of(outer) - kInner * kInner * values_of(inner)) /
                    (kOuter * kOuter - kInner * kInner);
  values = values.isNaN().select(0.0f, 2 * (1 + (values - kLocalShare * ring).exp()).log10());
  return distances;
}

}  // namespace dimtarget
