#include "objects/shape.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <numbers>
#include <utility>

namespace dimtarget {
namespace {

using Eigen::ArrayXf;
using Eigen::Matrix2d;

constexpr double kLongest = 24;     // as a deviation, in pixels of the level
constexpr double kShapePrior = 12;  // one over the prior variance of the exponent's terms, as shares of it

/// An ellipse by its deviations along and across its longest axis.
struct Axes {
  double along, across;
  Eigen::Vector2d direction;  // of the longest, as (row, col)

  explicit Axes(const Matrix2d& covariance) {
    const double mean = covariance.trace() / 2, excess = (covariance(1, 1) - covariance(0, 0)) / 2;
    const double both = covariance(0, 1), gap = std::sqrt(excess * excess + both * both);
    along = std::sqrt(mean + gap), across = std::sqrt(std::max(mean - gap, 0.0));
    direction = excess >= 0 ? Eigen::Vector2d(both, gap + excess) : Eigen::Vector2d(gap - excess, both);
    direction = gap > 0 ? direction.normalized() : Eigen::Vector2d(0, 1);
  }

  /// Takes (row, col) to deviations along and across.
  Matrix2d whitener() const {
    return Matrix2d{{direction[0] / along, direction[1] / along},
                    {direction[1] / across, -direction[0] / across}};
  }

  Axes limited() const {
    Axes axes = *this;
    for (double* axis : {&axes.along, &axes.across}) *axis = std::clamp(*axis, kNarrowestSigma, kLongest);
    return axes;
  }
};

/// The pixels in and around an ellipse, and the Gauss-Newton iteration on them. Positions are whitened by
/// that ellipse, so the Gaussian's exponent starts as the identity.
class EllipseFit {
 public:
  EllipseFit(const Level& level, const Image& precision, const Eigen::Vector2d& centre, const Axes& start,
             float sign)
      : whitener_(start.whitener()) {
    Axes window = start;
    window.along = 2.5 * start.along + 2, window.across = 2.5 * start.across + 2;
    const Matrix2d inside = window.whitener();
    const Rect box = Rect::near(centre[0], centre[1], window.along + 0.5) & level.area();
    const auto [row, col] = level.nearest(level.to_frame(centre[0]), level.to_frame(centre[1]));
    const bool weighted = level.depth == 0 && !precision.empty() && !level.missing[row][col];
    pixels_.resize(box.area(), Eigen::NoChange);
    box.for_each([&](Index r, Index c) {
      const Eigen::Vector2d offset = Eigen::Vector2d(r, c) - centre;
      if ((inside * offset).squaredNorm() > 1 || level.missing[r][c]) return;
      const Eigen::Vector2d white = whitener_ * offset;
      const float weight = weighted ? std::min(precision(r, c) / precision(row, col), 1.0f) : 1;
      pixels_.row(count_++) << white[0], white[1], sign * (level.pixels[r][c] - level.pixels[row][col]),
          weight;
    });
    terms_.resize(count_, Eigen::NoChange);
    terms_.col(kLevel) = weight();
    terms_.col(kSlopeAlong) = weight() * u();
    terms_.col(kSlopeAcross) = weight() * v();
  }

  /// Returns whether there is a spot to measure.
  bool run(double variance_floor) {
    if (count_ < 2 * Index{kParameters}) return false;
    for (int i = 0; i < 8; ++i) {
      const double change = step(variance_floor);
      if (!(amplitude_ > 0)) return false;
      if (change < 0.05) break;
    }
    return true;
  }

  /// In pixels of the level.
  Axes axes() const { return Axes((whitener_.transpose() * exponent_ * whitener_).inverse()).limited(); }

  /// How much longer the object is at half height than the Gaussian. A streak has a flat top, which shows as
  /// the fourth Hermite function in the residual. An even bar has -0.19 of it, and is 19% longer.
  double flatness(const Axes& fitted) const {
    constexpr double kOfBar = 0.19;
    const Eigen::Vector2f axis = (fitted.whitener().row(0) * whitener_.inverse()).transpose().cast<float>();
    const ArrayXf squares = (axis[0] * u() + axis[1] * v()).square();
    const ArrayXf hermite = terms_.col(kAmplitude) * ((4 * squares - 12) * squares + 3) / std::sqrt(24.0f);
    const ArrayXf residual =
        terms_.col(kParameters) - (terms_.leftCols<kParameters>().matrix() * solution_.cast<float>()).array();
    const double share =
        amplitude_ * (hermite * residual).sum() /
        (amplitude_ * amplitude_ * hermite.square().sum() + variance_ / (kOfBar * kOfBar) * 4);
    return std::clamp(-share, -kOfBar, kOfBar);
  }

 private:
  // The exponent's three terms come times the amplitude, which makes the problem linear.
  enum Parameter { kLevel, kSlopeAlong, kSlopeAcross, kAmplitude, kAlong, kAcross, kBoth, kParameters };
  using Parameters = Eigen::Matrix<double, kParameters, 1>;
  using Column = Eigen::Map<const ArrayXf>;

  Column column(Index i) const { return {pixels_.col(i).data(), count_}; }
  Column u() const { return column(0); }
  Column v() const { return column(1); }
  Column value() const { return column(2); }
  Column weight() const { return column(3); }

  /// Returns how far the exponent moved, as a share of itself.
  double step(double variance_floor) {
    const Eigen::Matrix2f exponent = -0.5f * exponent_.cast<float>();
    auto spot = terms_.col(kAmplitude);
    spot = weight() *
           (exponent(0, 0) * u().square() + exponent(1, 1) * v().square() + 2 * exponent(0, 1) * u() * v())
               .max(-20.0f)
               .exp();
    terms_.col(kAlong) = -0.5f * spot * u().square();
    terms_.col(kAcross) = -0.5f * spot * v().square();
    terms_.col(kBoth) = -spot * u() * v();
    terms_.col(kParameters) = weight() * value();
    Eigen::Matrix<double, kParameters + 1, kParameters + 1> gram;
    for (int i = 0; i <= kParameters; ++i) {
      for (int j = 0; j <= i; ++j) gram(j, i) = gram(i, j) = (terms_.col(i) * terms_.col(j)).sum();
    }
    Eigen::Matrix<double, kParameters, kParameters> normal = gram.topLeftCorner<kParameters, kParameters>();
    Parameters right = gram.col(kParameters).head<kParameters>();
    normal.diagonal().array() += 1e-5;

    // The background and the amplitude are solved first. What is left of the shape's terms meets the prior.
    const auto linear = normal.topLeftCorner<4, 4>().inverse().eval();
    const Eigen::Vector4d plain = linear * right.head<4>();
    const Eigen::Matrix<double, 4, 3> shared = linear * normal.topRightCorner<4, 3>();
    const Eigen::Matrix3d information =
        normal.bottomRightCorner<3, 3>() - normal.bottomLeftCorner<3, 4>() * shared;
    const Eigen::Vector3d gradient = right.tail<3>() - normal.bottomLeftCorner<3, 4>() * plain;
    amplitude_ = plain[kAmplitude];
    if (!(amplitude_ > 0)) return 0;
    const double unexplained = gram(kParameters, kParameters) - plain.dot(right.head<4>()) -
                               gradient.dot(information.inverse() * gradient);
    variance_ = std::max(unexplained, 0.0) / (count_ - int{kParameters}) + variance_floor;
    const Eigen::Vector3d prior =
        kShapePrior * variance_ / (amplitude_ * amplitude_) * Eigen::Vector3d(0.5, 0.5, 1);
    const Eigen::Vector3d departure(exponent_(0, 0) - 1, exponent_(1, 1) - 1, exponent_(0, 1));
    const Eigen::Vector3d change = (information + Eigen::Matrix3d(prior.asDiagonal())).inverse() *
                                   (gradient / amplitude_ - prior.cwiseProduct(departure));
    solution_ << plain - shared * change * amplitude_, change * amplitude_;

    // A step of less than the exponent itself keeps it positive.
    const Matrix2d move{{change[0], change[2]}, {change[2], change[1]}},
        relative = exponent_.inverse() * move;
    const double size = std::sqrt(std::abs((relative * relative).trace()));
    if (!std::isfinite(size)) return amplitude_ = 0;
    exponent_ += move / std::max(size / 0.6, 1.0);
    return size;
  }

  Matrix2d whitener_, exponent_ = Matrix2d::Identity();
  Eigen::Array<float, Eigen::Dynamic, 4> pixels_;
  Eigen::Array<float, Eigen::Dynamic, kParameters + 1> terms_;  // the last column is the data
  Index count_ = 0;
  Parameters solution_ = Parameters::Zero();
  double amplitude_ = 0, variance_ = 0;
};

}  // namespace

Extent extent_of(const Pyramid& pyramid, const Spot& spot, float sign) {
  const double size = kWidthPerSigma * spot.sigma;
  if (std::min(pyramid[0].pixels.rows(), pyramid[0].pixels.cols()) == 1) return {size, size, 0};
  const Moments moments = spot.moments.value_or(Moments{spot.sigma * spot.sigma, spot.sigma * spot.sigma, 0});
  const Matrix2d guess{{moments.down, moments.both}, {moments.both, moments.across}};
  const Level& level = pyramid[depth_for(pyramid, Axes(guess).across)];
  const double pitch = level.pitch(), blur = level_blur(level);
  const Eigen::Vector2d centre(level.from_frame(spot.row), level.from_frame(spot.col));

  Axes axes = Axes((guess + blur * Matrix2d::Identity()) / (pitch * pitch)).limited();
  double flatness = 0;
  for (int pass = 0; pass < 4; ++pass) {  // the window follows an object that outgrows it
    EllipseFit fit(level, pyramid.precision(), centre, axes, sign);
    if (!fit.run(pyramid.survey().variance_floor())) {
      if (pass == 0 && !spot.moments) return {size, size, 0};
      break;
    }
    const double before = std::exchange(axes, fit.axes()).along;
    const double elongation = 1 - std::pow(axes.across / axes.along, 2);
    flatness = elongation > 0.3 ? fit.flatness(axes) * std::min((elongation - 0.3) / 0.5, 1.0) : 0;
    if (axes.along < 1.5 * before) break;
  }
  const auto full_width = [&](double sigma) {
    return kWidthPerSigma *
           std::sqrt(std::max(std::pow(sigma * pitch, 2) - blur, kNarrowestSigma * kNarrowestSigma));
  };
  const double width = full_width(axes.across);
  const double angle = std::atan2(axes.direction[0], axes.direction[1]) * 180 / std::numbers::pi;
  return {std::max(full_width(axes.along) * (1 + flatness), width), width, std::remainder(angle, 180)};
}

}  // namespace dimtarget
