#include "objects/spot_fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>

#include "image/order.hpp"

namespace dimtarget {
namespace {

constexpr int kRadius = 5, kSide = 2 * kRadius + 1;
constexpr double kWidest = 3.5;  // that the window can tell from the background

enum Parameter { kAmplitude, kRow, kCol, kLogSigma, kLevel, kRowSlope, kColSlope, kParameters };
using Parameters = Eigen::Matrix<double, kParameters, 1>;
using Line = Eigen::Array<float, kSide + 1, 1>;        // padded to whole vectors
using Window = Eigen::Array<float, kSide + 1, kSide>;  // (column, row)

/// One level's pixels around a spot, and the Gauss-Newton iteration on them.
class Fit {
 public:
  Fit(const Level& level, const Image& precision, double row, double col, double sigma, float sign)
      : row_(std::lround(row)),
        col_(std::lround(col)),
        free_(level.pixels.rows() > 1, level.pixels.cols() > 1) {
    values_.setZero();
    weights_.setZero();
    const Rect window = Rect::around(row_, col_, kRadius);
    (window & level.area()).for_each([&](Index r, Index c) {
      values_(c - window.col, r - window.row) = sign * level.pixels[r][c];
      weights_(c - window.col, r - window.row) = !level.missing[r][c];
    });
    count_ = weights_.sum();
    if (level.depth == 0 && !precision.empty()) weigh(level, precision, window);
    mean_ = (values_ * weights_).sum() / std::max(weights_.sum(), 1e-9f);
    values_ = (values_ - mean_) * weights_;
    start_ << 0, free_[0] * (row - row_), free_[1] * (col - col_),
        std::log(std::clamp(sigma, kNarrowestSigma, kWidest)), 0, 0, 0;
    now_ = start_;
  }

  /// Returns how far the position and width moved.
  double step(double variance_floor) {
    const Line offsets = Line::LinSpaced(-kRadius, kRadius + 1);
    const float sigma = std::exp(now_[kLogSigma]), amplitude = now_[kAmplitude];
    const Line down = (offsets - now_[kRow]) / sigma, across = (offsets - now_[kCol]) / sigma;
    const Line fall_down = (-0.5f * down.square()).max(-20.0f).exp(),
               fall_across = (-0.5f * across.square()).max(-20.0f).exp();
    flux_factor_ =
        (free_[0] ? fall_down.head<kSide>().sum() : 1) * (free_[1] ? fall_across.head<kSide>().sum() : 1);

    // The model's derivatives; the last column is what the model leaves unexplained.
    Eigen::Matrix<float, Window::SizeAtCompileTime, kParameters + 1> terms;
    for (int r = 0; r < kSide; ++r) {
      const auto column = [&](int i) { return terms.col(i).segment<kSide + 1>(r * (kSide + 1)).array(); };
      const Line weight = weights_.col(r), spot = weight * fall_down[r] * fall_across;
      column(kAmplitude) = spot;
      column(kRow) = amplitude / sigma * down[r] * spot;
      column(kCol) = amplitude / sigma * across * spot;
      column(kLogSigma) = amplitude * (down[r] * down[r] + across.square()) * spot;
      column(kLevel) = weight;
      column(kRowSlope) = weight * offsets[r];
      column(kColSlope) = weight * offsets;
      column(kParameters) =
          values_.col(r) - amplitude * spot -
          weight * (float(now_[kLevel] + now_[kRowSlope] * offsets[r]) + now_[kColSlope] * offsets);
    }
    Eigen::Matrix<double, kParameters + 1, kParameters + 1> gram;
    for (int i = 0; i <= kParameters; ++i) {
      for (int j = 0; j <= i; ++j) gram(i, j) = terms.col(i).dot(terms.col(j));
    }

    // Weak priors hold a faint spot where the detector saw it; a bright one overrules them.
    const double variance =
        gram(kParameters, kParameters) / std::max(count_ - int{kParameters}, 1.0f) + variance_floor;
    Parameters prior;
    prior << 1e-6, variance * 2, variance * 2, variance * 4, 1e-6, 1e-3, 1e-3;
    Eigen::Matrix<double, kParameters, kParameters> normal =
        gram.topLeftCorner<kParameters, kParameters>().triangularView<Eigen::Lower>();
    normal.diagonal() += prior;
    const auto solver = normal.ldlt();
    Parameters change = solver.solve(gram.row(kParameters).head<kParameters>().transpose() -
                                     prior.cwiseProduct(now_ - start_));
    const Eigen::Vector2d spreads(solver.solve(Parameters::Unit(kRow))[kRow],
                                  solver.solve(Parameters::Unit(kCol))[kCol]);
    position_variance_ = variance * spreads.dot(free_) / std::max(free_.sum(), 1.0);

    const Parameters before = now_;
    now_ += change / std::max(2 * change.segment<3>(kRow).cwiseAbs().maxCoeff(), 1.0);
    for (const int axis : {kRow, kCol})
      now_[axis] = std::clamp(now_[axis], start_[axis] - kFarthest, start_[axis] + kFarthest);
    now_[kLogSigma] = std::clamp(now_[kLogSigma], std::log(kNarrowestSigma), std::log(kWidest));
    return (now_ - before).segment<3>(kRow).cwiseAbs().maxCoeff();
  }

  /// In pixels of the level.
  Spot spot() const {
    return {row_ + now_[kRow],
            col_ + now_[kCol],
            std::exp(now_[kLogSigma]),
            now_[kAmplitude],
            now_[kAmplitude] * flux_factor_,
            mean_ + now_[kLevel],
            std::sqrt(position_variance_)};
  }

 private:
  static constexpr double kFarthest = 1.5;

  /// Pixels that are noisier than the centre count for less. None counts for more, since the variance of a
  /// bright source is mostly its own, and its wings would then rule the fit.
  void weigh(const Level& level, const Image& precision, const Rect& window) {
    std::vector<float> centre;
    (Rect::around(row_, col_, 1) & level.area()).for_each([&](Index r, Index c) {
      if (!level.missing[r][c]) centre.push_back(precision(r, c));
    });
    const float usual = centre.empty() ? 1 : quantile(centre, 0.5);
    (window & level.area()).for_each([&](Index r, Index c) {
      if (!level.missing[r][c])
        weights_(c - window.col, r - window.row) = std::min(precision(r, c) / usual, 1.0f);
    });
  }

  Index row_, col_;
  Eigen::Vector2d free_;  // 0 along an axis of one pixel
  Window values_, weights_;
  float count_, mean_;
  Parameters start_, now_;
  double flux_factor_ = 0, position_variance_ = 0;
};

Spot fit_on(const Pyramid& pyramid, int depth, const Spot& guess, float sign) {
  const Level& level = pyramid[depth];
  const double variance_floor = pyramid.survey().variance_floor();
  const double pitch = level.pitch(), blur = level_blur(level);
  const auto place = [&](double position, Index length) {
    return length > 1 ? level.from_frame(position) : 0;
  };
  Fit fit(level, pyramid.precision(), place(guess.row, level.pixels.rows()),
          place(guess.col, level.pixels.cols()), std::sqrt(guess.sigma * guess.sigma + blur) / pitch, sign);
  fit.step(variance_floor);  // with no amplitude yet, this fits the linear parameters alone
  for (int i = 0; i < 12 && fit.step(variance_floor) > 0.01; ++i) {
  }
  const Spot spot = fit.spot();
  const double seen = spot.sigma * pitch, variance = seen * seen - blur;
  const Rect frame = pyramid[0].area();
  const int axes = (frame.rows > 1) + (frame.cols > 1);
  const auto back = [&](double position, Index length) {
    return std::clamp(level.to_frame(position), -0.5, length - 0.5) * (length > 1);
  };
  return {back(spot.row, frame.rows),
          back(spot.col, frame.cols),
          std::sqrt(variance),
          spot.amplitude * std::pow(seen / std::sqrt(variance), axes),
          spot.flux * std::pow(pitch, axes),
          spot.background,
          spot.position_error * pitch};
}

Spot fit_near(const Pyramid& pyramid, double row, double col, double sigma, float sign) {
  Spot spot{row, col, sigma, 0, 0, 0, 0};
  int depth = depth_for(pyramid, sigma), direction = 0;
  for (;;) {
    spot = fit_on(pyramid, depth, spot, sign);
    const int wanted = std::clamp(depth_for(pyramid, spot.sigma) - depth, -1, 1);
    // Going coarser can swallow the clutter around a target, so it happens once at most.
    if (wanted == 0 || direction > 0 || wanted == -direction || spot.amplitude <= 0) return spot;
    direction = wanted;
    depth += wanted;
  }
}

/// The narrow spot within `radius` of (row, col) whose amplitude is at least `least`, if there is one.
std::optional<Spot> part_of(const Pyramid& pyramid, const Spot& blend, double row, double col, double radius,
                            double least, float sign) {
  const Level& level = pyramid[depth_for(pyramid, blend.sigma / 2)];
  const Rect window = Rect::near(level.from_frame(row), level.from_frame(col), radius / level.pitch());
  double top = blend.background + least;
  std::optional<Spot> part;
  (window & level.area()).for_each([&](Index r, Index c) {
    if (sign * level.pixels[r][c] <= top || level.missing[r][c]) return;
    top = sign * level.pixels[r][c];
    part = Spot{level.to_frame(r), level.to_frame(c), 0, 0, 0, 0, 0};
  });
  if (!part || std::hypot(part->row - blend.row, part->col - blend.col) < 0.6 * blend.sigma) return {};
  part = fit_near(pyramid, part->row, part->col, 0.4 * blend.sigma, sign);
  const bool clear =
      part->amplitude > least && part->sigma < 0.7 * blend.sigma && part->position_error < 0.25 * part->sigma;
  return clear ? part : std::nullopt;
}

}  // namespace

int depth_for(const Pyramid& pyramid, double sigma) {
  return std::clamp(std::ilogb(sigma / 1.05), 0, pyramid.depths() - 1);
}

std::vector<Spot> fit_spots(const Pyramid& pyramid, const Candidate& candidate) {
  const Spot whole = fit_near(pyramid, candidate.row, candidate.col, candidate.sigma, candidate.sign);
  if (whole.sigma < 1.4 || whole.amplitude <= 0) return {whole};
  const auto first =
      part_of(pyramid, whole, whole.row, whole.col, 1.5 * whole.sigma, 1.3 * whole.amplitude, candidate.sign);
  if (!first) return {whole};
  // The other part balances the first about the centre.
  const double down = whole.row - first->row, across = whole.col - first->col;
  const auto second = part_of(pyramid, whole, whole.row + down, whole.col + across,
                              0.8 * std::hypot(down, across), 0.4 * first->amplitude, candidate.sign);
  if (!second) return {whole};
  return {*first, *second};
}

}  // namespace dimtarget
