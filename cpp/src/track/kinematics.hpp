#pragma once

#include "model/archive.hpp"
#include "track/lapse.hpp"
#include "track/motion.hpp"

namespace dimtarget {

/// A Kalman filter for steady motion through the scene. Both axes have the same covariance.
struct Kinematics {
  Point position;  ///< in the current frame
  Point velocity;  ///< through the scene, for each frame period
  double position_variance = 0, covariance = 0, velocity_variance = 0;

  /// `velocity_noise` is the variance that the velocity gains in a period, and `position_noise` that the
  /// position does.
  void predict(const Motion& motion, const Lapse& lapse, double velocity_noise, double position_noise) {
    const auto [elapsed, stretch] = lapse;
    velocity *= motion.factor * stretch;
    covariance *= stretch;
    velocity_variance *= stretch * stretch;
    position = motion(position) + velocity * elapsed;
    position_variance +=
        elapsed *
        (2 * covariance + elapsed * (velocity_variance + velocity_noise * elapsed / 3) + position_noise);
    covariance += elapsed * (velocity_variance + velocity_noise * elapsed / 2);
    velocity_variance += velocity_noise * elapsed;
  }

  /// Takes on a better estimate of the position. The velocity follows by its regression on the position.
  void revise(Point mean, double variance) {
    const double slope = covariance / position_variance;
    velocity += slope * (mean - position);
    velocity_variance += slope * slope * (variance - position_variance);
    covariance = slope * variance;
    position = mean;
    position_variance = variance;
  }

  void observe(Point measured, double variance) {
    const double gain = position_variance / (position_variance + variance);
    revise(position + gain * (measured - position), gain * variance);
  }

  void archive(model::Archive& archive) {
    archive(position, velocity, position_variance, covariance, velocity_variance);
  }
};

}  // namespace dimtarget
