#include "detect/matched_filter.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numbers>

namespace dimtarget {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Responses = Eigen::Array<float, TargetShape::kShifts, 1>;

Eigen::Map<const Matrix> as_matrix(const Image& image) { return {image.data(), image.rows(), image.cols()}; }

/// Drops edge rows and columns, weakest first, while they hold under 2% of the energy in all.
Rect core_of(const Eigen::Map<const Matrix>& weights) {
  Rect core{0, 0, weights.rows(), weights.cols()};
  const auto energy = [&](const Rect& r) {
    return weights.block(r.row, r.col, r.rows, r.cols).squaredNorm();
  };
  for (;;) {
    const auto [row, col, rows, cols] = core;
    const Rect smaller =
        std::ranges::max({Rect{row + 1, col, rows - 1, cols}, Rect{row, col, rows - 1, cols},
                          Rect{row, col + 1, rows, cols - 1}, Rect{row, col, rows, cols - 1}},
                         {}, energy);
    if (energy(smaller) < 0.98) return core;
    core = smaller;
  }
}

}  // namespace

MatchedFilter::MatchedFilter(const Whitening& whitening, const TargetShape& shape, float sign)
    : radius_(shape.radius() + Whitening::kReach) {
  const Index side = 2 * radius_ + 1;
  bank_ = Image({TargetShape::kShifts, side * side});
  for (int shift = 0; shift < TargetShape::kShifts; ++shift) {
    const Image errors = whitening.response(shape.shifted[shift]);
    const Eigen::Map<const Eigen::VectorXf> weights(errors.data(), side * side);
    lengths_[shift] = weights.norm() + 1e-20f;
    Eigen::Map<Eigen::VectorXf>(bank_.row(shift), side * side) = sign / lengths_[shift] * weights;
  }
  const Eigen::Map<const Matrix> centred(bank_.row(TargetShape::kCentred), side, side);
  core_ = core_of(centred);
  const Image pixel = whitening.response(Image({1, 1}, sign));
  pixel_response_ = std::abs(centred.block(shape.radius(), shape.radius(), pixel.rows(), pixel.cols())
                                 .cwiseProduct(as_matrix(pixel))
                                 .sum());
}

void MatchedFilter::correlate(const Patch& errors, const Rect& weights, const Rect& window,
                              Patch& response) const {
  const Source centred{bank_.row(TargetShape::kCentred), 2 * radius_ + 1};
  image_kernels().correlate(errors.at(window.row - radius_ + weights.row, window.col - radius_ + weights.col),
                            centred.at(weights.row, weights.col), weights.rows, weights.cols,
                            response.at(window.row, window.col), window.rows, window.cols);
}

void MatchedFilter::respond_quickly(const Patch& errors, const Rect& window, Patch& response) const {
  correlate(errors, core_, window, response);
}

void MatchedFilter::respond(const Level& level, const Patch& errors, const Rect& window,
                            Patch& response) const {
  const Rect all = Rect::around(radius_, radius_, radius_), reached = window.grown(radius_);
  response.cover(window);
  correlate(errors, all, window, response);
  if (level.count_valid(reached) == reached.area()) return;
  thread_local Patch validity, energy;
  level.read_validity(reached, validity);
  Image squares({all.rows, all.cols});
  std::transform(bank_.row(TargetShape::kCentred), bank_.row(TargetShape::kCentred + 1), squares.begin(),
                 [](float w) { return w * w; });
  energy.cover(window);
  correlate_centred(validity, squares, window, energy);
  window.for_each([&](Index r, Index c) { response(r, c) /= std::sqrt(energy(r, c) + 1e-6f); });
}

MatchedFilter::Match MatchedFilter::match(const Level& level, const Patch& errors, Index row,
                                          Index col) const {
  const Rect wide = Rect::around(row, col, radius_), near = wide.grown(-Whitening::kReach);
  const Source corner = errors.at(wide.row, wide.col);
  thread_local Matrix window, valid;
  window = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(corner.data, wide.rows, wide.cols,
                                                             Eigen::OuterStride<>(corner.stride));
  const auto flat = [](Matrix& matrix) { return Eigen::Map<Eigen::VectorXf>(matrix.data(), matrix.size()); };
  const auto bank = as_matrix(bank_);
  Responses responses;
  responses.matrix().noalias() = bank * flat(window);

  const Index count = level.count_valid(wide);
  Responses lengths = Responses::Ones();
  if (count < wide.area()) {
    valid.resize(wide.rows, wide.cols);
    wide.for_each([&](Index r, Index c) { valid(r - wide.row, c - wide.col) = level.has(r, c); });
    lengths = bank.cwiseAbs2().lazyProduct(flat(valid)).array().sqrt().max(1e-3f);
    responses /= lengths;
  }
  int best = 0;
  const float response = responses.maxCoeff(&best);
  flat(window) -= response / lengths[best] * bank.row(best).transpose();
  if (count < wide.area()) window.array() *= valid.array();
  const float near_energy =
      window.block(Whitening::kReach, Whitening::kReach, near.rows, near.cols).squaredNorm();
  const auto vertex = [&](int step, int place) -> double {
    if (place == 0 || place == TargetShape::kSteps - 1) return 0;
    const float before = responses[best - step], after = responses[best + step];
    return TargetShape::kStep * (after - before) / (2 * (2 * response - before - after) + 1e-20);
  };
  return {TargetShape::down(best) + vertex(TargetShape::kSteps, best / TargetShape::kSteps),
          TargetShape::across(best) + vertex(1, best % TargetShape::kSteps),
          response / lengths[best] / lengths_[best],
          response,
          near_energy / std::max<Index>(level.count_valid(near) - 1, 1),
          window.squaredNorm() / std::max<Index>(count - 1, 1)};
}

// A step of d changes weights of unit length by a vector of length d * roughness.
double MatchedFilter::roughness(int step) const {
  const auto bank = as_matrix(bank_);
  return (bank.row(TargetShape::kCentred + step) - bank.row(TargetShape::kCentred - step)).norm() /
         (2 * TargetShape::kStep);
}

double MatchedFilter::position_error(const Match& match) const {
  return std::hypot(1 / roughness(1), 1 / roughness(TargetShape::kSteps)) *
             std::sqrt(match.wide_variance / 2) / match.response +
         0.01;
}

// A smooth Gaussian field has sqrt(det L) / (2 pi)^1.5 * u * exp(-u^2 / 2) peaks above u in unit area, with L
// the covariance of its gradient: the squared roughness along each axis.
double MatchedFilter::peak_density(const Level& level) const {
  constexpr double kOneLine =
      0.5;  // sqrt(2 pi) / u: what a frame's thickness adds, since it has a peak across
  const auto along = [&](int step, Index length) {
    return (roughness(step) * (length - 1) + kOneLine) / length;
  };
  return along(TargetShape::kSteps, level.pixels.rows()) * along(1, level.pixels.cols()) /
         std::pow(2 * std::numbers::pi, 1.5);
}

}  // namespace dimtarget
