#include "dimtarget/adaptive.hpp"
#include "dimtarget/correlate.hpp"
#include "fields/matrix.hpp"
#include "fields/moments.hpp"
#include "predict/adaptive_checks.hpp"

namespace dimtarget::predictors {

using namespace fields;

namespace {

constexpr int kMaxKnownRadius = 5;
constexpr int kMaxFrames = 8;

/// The residual's weights on each of the latest frames. They are the pixel's row of the precision matrix
/// of all the samples, scaled so that the pixel's own is 1.
std::vector<Image> residual_filters(const Array<double>& table, Index frames) {
  const Index reach = table.cols() / 2, side = reach + 1, area = side * side, count = frames * area;
  Matrix covariance({count, count});
  for (Index p = 0; p < count; ++p) {
    for (Index q = p; q < count; ++q) {
      const Index age = q / area - p / area, down = q % area / side - p % area / side,
                  across = q % side - p % side;
      covariance(p, q) = covariance(q, p) = table(age * table.cols() + reach + down, reach + across);
    }
  }
  Vector pixel(count);
  pixel[area / 2] = 1;
  const Vector row = solve(covariance, pixel);
  std::vector<Image> filters(frames, Image({side, side}));
  for (Index p = 0; p < count; ++p) filters[p / area][p % area] = row[p] / row[area / 2];
  return filters;
}

}  // namespace

Fixed::Fixed(Options options) : Resumable(std::move(options)) {
  require_odd_sides(options_.weights, "weights");
}

Image Fixed::residual(const Image& frame, Threads threads) {
  require_image(frame, "the frame");
  Image filter = options_.weights;
  for (float& weight : filter) weight = -weight;
  filter[filter.size() / 2] += 1;
  return filters::correlate(frame, filter, threads);
}

Array<double> separable_covariance(const PerAxis& rho, double noise_variance, int radius, int frames,
                                   double frame_rho) {
  const PerAxis r = correlations(rho, 2, "rho");
  require_non_negative(noise_variance, "noise_variance");
  require_within(radius, 1, kMaxKnownRadius, "radius");
  require_within(frames, 1, kMaxFrames, "frames");
  require_correlation(frame_rho, "frame_rho");
  const Index reach = 2 * radius, side = 2 * reach + 1;
  Array<double> table({frames, side, side});
  for (Index i = 0; i < table.size(); ++i) {
    const Index age = i / (side * side), down = i / side % side - reach, across = i % side - reach;
    table[i] = std::pow(frame_rho, age) * std::pow(r[0], std::abs(down)) * std::pow(r[1], std::abs(across));
  }
  table(reach, reach) += noise_variance;
  return table;
}

KnownCovariance::KnownCovariance(Options options) : Resumable(std::move(options)) {
  const Shape& shape = options_.covariance.shape();
  require(shape.size() == 3 && shape[1] == shape[2] && shape[1] % 4 == 1,
          "covariance must have the shape (frames, 4 radius + 1, 4 radius + 1)");
  require_within(shape[0], 1, kMaxFrames, "the covariance's frames");
  require(shape[1] <= 4 * kMaxKnownRadius + 1, "the covariance's radius must be at most ", kMaxKnownRadius);
  require_all_finite(options_.covariance, "covariance");
  require_finite(options_.mean.value_or(0), "mean");
  for (Index frames = 1; frames <= shape[0]; ++frames)
    filters_.push_back(residual_filters(options_.covariance, frames));
}

Image KnownCovariance::residual(const Image& frame, Threads threads) {
  require_image(frame, "the frame");
  std::vector<Image>& history = options_.history;
  std::erase_if(history, [&](const Image& earlier) { return earlier.shape() != frame.shape(); });
  const double mean = options_.mean ? *options_.mean : mean_of(frame);
  for (float& value : *history.insert(history.begin(), frame)) value -= mean;

  const std::vector<Image>& weights = filters_.at(history.size() - 1);
  Image residual = filters::correlate(history[0], weights[0], threads);
  for (std::size_t age = 1; age < history.size(); ++age) {
    const Image part = filters::correlate(history[age], weights[age], threads);
    for (Index i = 0; i < part.size(); ++i) residual[i] += part[i];
  }
  if (history.size() == filters_.size()) history.pop_back();
  return residual;
}

}  // namespace dimtarget::predictors
