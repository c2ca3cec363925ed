#pragma once

// The best that any detector can do in Gaussian clutter of known covariance C.
//
// For a known signal s in data z, the likelihood ratio depends on z only through L = s' C^-1 z. With the
// deflection d^2 = s' C^-1 s, L is N(0, d^2) without the signal and N(d^2, d^2) with it. So a threshold of
// d u, where u is the upper `pfa` quantile of the normal distribution, detects with the chance Phi(d - u).
// Real clutter has heavier tails, and a real detector must learn C; both need a brighter target.

#include "dimtarget/fields.hpp"

namespace dimtarget::theory {

/// A separable autoregressive field with zero mean, in white noise.
struct Clutter {
  fields::PerAxis rho{0.9};
  double variance = 1;
  double noise_variance = 0;
};

/// Matches an image's covariances at lags 0, 1 and 2.
Clutter clutter_like(const Image& image);

/// `point` weighs each sample's residual given all the others. `region` weighs the residuals of the signal's
/// support given all outside it, by dense algebra on at most 2048 samples. They give the same L.
enum class Form { point, region };

/// L. The data and the signal have one shape, in which time is an axis like any other.
double statistic(const Array<double>& data, const Array<double>& signal, const Clutter& clutter,
                 Form form = Form::point);

struct Observation {
  int frames = 1;        ///< the target is in the last only
  double frame_rho = 0;  ///< the clutter's correlation from frame to frame
  int margin = 32;       ///< pixels seen beyond each side of the target
  /// The covariance between bands, as a multiple of one band's, and the target's brightness in each.
  std::optional<Array<double>> band_covariance{};
  std::vector<double> spectrum{};
};

/// Values of d for a target of the given shape.
struct Deflections {
  double optimal = 0;
  double baseline = 0;  ///< of weighing the last frame by the target's shape, with no prediction
};

Deflections deflections(const Array<double>& target, const Clutter& clutter,
                        const Observation& observation = {});

/// d of a unit point in the second of two frames, `shift` pixels out of register along the rows, under the
/// filter that is best for no shift.
double misregistered_deflection(const Clutter& clutter, double frame_rho, double shift);

double detection_probability(double deflection, double pfa);
double false_alarm_probability(double deflection, double pd);
double needed_deflection(double pd, double pfa);

}  // namespace dimtarget::theory
