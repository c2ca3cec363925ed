#include "match/matched_filter.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numbers>

#include "image/curves.hpp"
#include "match/kernels.hpp"

namespace dimtarget {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Responses = Eigen::Array<float, kBankWidth, 1>;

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

MatchedFilter::MatchedFilter(const Residual& residual, const TargetShape& shape, const TargetShape& weights)
    : shape_(shape), radius_(weights.radius() + Residual::kReach) {
  const Index side = 2 * radius_ + 1;
  bank_ = Image({TargetShape::kShifts + 1, side * side}, 0);
  by_pixel_ = squares_by_pixel_ = Image({side * side, kBankWidth}, 0);
  for (int shift = 0; shift < TargetShape::kShifts; ++shift) {
    const Image errors = residual.response(weights.shifted[shift]);
    lengths_[shift] = as_matrix(errors).norm() + 1e-20f;
    for (Index i = 0; i < side * side; ++i) {
      const float weight = bank_(shift, i) = by_pixel_(i, shift) = errors[i] / lengths_[shift];
      squares_by_pixel_(i, shift) = weight * weight;
    }
  }
  const Eigen::Map<const Matrix> centred(bank_.row(TargetShape::kCentred), side, side);
  core_ = core_of(centred);
  quick_ = Image({core_.rows, core_.cols});
  Eigen::Map<Matrix>(quick_.data(), core_.rows, core_.cols) =
      centred.block(core_.row, core_.col, core_.rows, core_.cols).normalized();
  Image reversed({side, side});  // to apply the predictor's adjoint
  std::reverse_copy(centred.data(), centred.data() + side * side, reversed.begin());
  const Image whole = residual.response(reversed);
  gains_ = {.noise = as_matrix(whole).squaredNorm(), .peak = std::abs(whole[whole.size() / 2])};
}

void MatchedFilter::respond(const Level& level, const Patch& errors, const Rect& window,
                            Patch& response) const {
  const auto correlate = [&](const Patch& from, const Image& weights, Patch& to) {
    image_kernels().correlate(from.at(window.row - radius_ + core_.row, window.col - radius_ + core_.col),
                              rows_of(weights), core_.rows, core_.cols, to.at(window.row, window.col),
                              window.rows, window.cols);
  };
  correlate(errors, quick_, response);

  // Where pixels are missing the weights are shorter. Along the border of a wide level that hardly matters.
  const Rect reached = window.grown(radius_), area = level.area();
  const bool thin = std::min(area.rows, area.cols) < 8 * radius_;
  if (!thin && level.count_valid(reached) == (reached & area).area()) return;
  thread_local Patch validity, energy;
  level.read_validity(reached, validity);
  Image squares = quick_;
  for (float& weight : squares) weight *= weight;
  energy.cover(window);
  correlate(validity, squares, energy);
  for (Index r = window.row; r < window.bottom(); ++r) {
    Eigen::Map<Eigen::ArrayXf>(response.at(r, window.col).data, window.cols) *=
        (Eigen::Map<Eigen::ArrayXf>(energy.at(r, window.col).data, window.cols) + 1e-6f).rsqrt();
  }
}

MatchedFilter::Match MatchedFilter::match(const Level& level, const Patch& errors, Index row, Index col,
                                          float sign) const {
  const MatchKernels& kernels = match_kernels();
  const Rect wide = Rect::around(row, col, radius_), near = wide.grown(-Residual::kReach);
  const Source window = errors.at(wide.row, wide.col);
  Responses responses, lengths = Responses::Ones();
  kernels.apply_bank(window, wide.rows, by_pixel_.data(), responses.data());
  thread_local Patch valid;
  const Index count = level.count_valid(wide);
  if (count < wide.area()) {
    level.read_validity(wide, valid);
    kernels.apply_bank(valid.at(wide.row, wide.col), wide.rows, squares_by_pixel_.data(), lengths.data());
    lengths = lengths.sqrt().max(1e-3f);
  }
  responses *= sign / lengths;
  const float response = responses.head<TargetShape::kShifts>().maxCoeff();
  const int best =
      std::find(responses.data(), responses.data() + TargetShape::kShifts - 1, response) - responses.data();

  Source weights = weights_at(best);
  if (count < wide.area()) {
    wide.for_each([&](Index r, Index c) { valid(r, c) *= weights[r - wide.row][c - wide.col]; });
    weights = valid.at(wide.row, wide.col);
  }
  const auto variance = [&](const Rect& part, Index pixels) {
    const Index inset = part.row - wide.row;
    return kernels.misfit(window.at(inset, inset), weights.at(inset, inset), part.rows,
                          sign * response / lengths[best]) /
           std::max<Index>(pixels - 1, 1);
  };
  const auto vertex = [&](int step, int place) {
    const bool inside = place > 0 && place < TargetShape::kSteps - 1;
    return inside ? TargetShape::kStep *
                        parabola_vertex(responses[best - step], response, responses[best + step])
                  : 0;
  };
  return {TargetShape::down(best) + vertex(TargetShape::kSteps, best / TargetShape::kSteps),
          TargetShape::across(best) + vertex(1, best % TargetShape::kSteps),
          response / lengths[best] / lengths_[best],
          response,
          variance(near, level.count_valid(near)),
          variance(wide, count)};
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
