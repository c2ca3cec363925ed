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
    Eigen::Map<Eigen::VectorXf>(bank_.row(shift), side * side) =
        sign * Eigen::Map<const Eigen::VectorXf>(errors.data(), side * side).normalized();
  }
  const Eigen::Map<const Matrix> centred(bank_.row(TargetShape::kCentred), side, side);
  core_ = core_of(centred);
  const Image pixel = whitening.response(Image({1, 1}, sign));
  pixel_response_ = std::abs(centred.block(shape.radius(), shape.radius(), pixel.rows(), pixel.cols())
                                 .cwiseProduct(as_matrix(pixel))
                                 .sum());
}

void MatchedFilter::respond(const Patch& errors, const Rect& window, Patch& response, bool exact) const {
  const Rect used = exact ? Rect::around(radius_, radius_, radius_) : core_;
  const Source weights{bank_.row(TargetShape::kCentred), 2 * radius_ + 1};
  image_kernels().correlate(errors.at(window.row - radius_ + used.row, window.col - radius_ + used.col),
                            weights.at(used.row, used.col), used.rows, used.cols, response.cover(window),
                            window.rows, window.cols);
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
    lengths = (bank.cwiseAbs2().lazyProduct(flat(valid))).array().sqrt().max(1e-3f);
    responses /= lengths;
  }
  int best = 0;
  const float response = responses.maxCoeff(&best);
  flat(window) -= response / lengths[best] * bank.row(best).transpose();
  if (count < wide.area()) window.array() *= valid.array();
  const float near_energy =
      window.block(Whitening::kReach, Whitening::kReach, near.rows, near.cols).squaredNorm();
  return {best, response, near_energy / std::max<Index>(level.count_valid(near) - 1, 1),
          window.squaredNorm() / std::max<Index>(count - 1, 1)};
}

double MatchedFilter::peak_density(const Level& level) const {
  // A smooth Gaussian field has sqrt(det L) / (2 pi)^1.5 * u * exp(-u^2 / 2) peaks above u in unit area, with
  // L the covariance of its gradient. A step of d changes unit weights by a vector of length d sqrt(L).
  const auto bank = as_matrix(bank_);
  const auto roughness = [&](int step, Index length) {
    const double change =
        (bank.row(TargetShape::kCentred + step) - bank.row(TargetShape::kCentred - step)).norm();
    constexpr double kOneLine = 0.5;  // sqrt(2 pi) / u: a frame one pixel thin has one peak across, not more
    return std::max(change / (2 * TargetShape::kStep), kOneLine / length);
  };
  return roughness(TargetShape::kSteps, level.pixels.rows()) * roughness(1, level.pixels.cols()) /
         std::pow(2 * std::numbers::pi, 1.5);
}

}  // namespace dimtarget
