#pragma once

// Estimates of the hidden correlation of a doubly stochastic sequence or image.
// Each takes off `mean` first, which is by default the data's own. All but the raster filter take samples
// that are not finite as gaps.

#include <span>

#include "dimtarget/fields.hpp"

namespace dimtarget::fields {

/// Element i is about the step from sample i to sample i + 1.
struct Posterior {
  Array<double> rho;       ///< the most probable local correlation, given the whole sequence
  Array<double> variance;  ///< of its error
};

/// Solves the tridiagonal normal equations by the Thomas algorithm.
Posterior posterior(std::span<const double> sequence, const Additive& model, std::optional<double> mean = {});

/// Element i is about the step from sample i to sample i + 1.
struct Filtered {
  Array<double> rho;       ///< the local correlation, given the samples up to i + 1
  Array<double> error;     ///< sample i + 1 minus its prediction
  Array<double> variance;  ///< that the filter expects of the error
  double deviance = 0;     ///< -2 log likelihood
};

/// The Kalman filter, which is exact without observation noise. With noise, the extended Kalman filter.
Filtered kalman(std::span<const double> sequence, const Additive& model, double noise_variance = 0,
                std::optional<double> mean = {});

/// What is known of an image's local correlations beforehand, as in the additive model.
struct Prior {
  std::optional<PerAxis> rho{};  ///< by default the image's correlation of neighbours
  double hidden_rho = 0.98;
  double spread = 0.2;
  std::optional<double> mean{};
};

/// Estimated local correlations stay within this bound.
inline constexpr double kMaxLocalRho = 0.98;

struct MapOptions {
  int rounds = 2;                               ///< each solves along rows and then down columns
  std::optional<double> innovation_variance{};  ///< of the rows' 1-D process; by default measured locally
  int max_iterations = 200;                     ///< of conjugate gradients, in each solve
  bool preconditioned = true;
};

struct CorrelationMaps {
  Array<float> rho;             ///< (2, rows, cols): down columns, then along rows
  std::vector<int> iterations;  ///< of each solve
  bool converged = true;        ///< whether every solve reached a relative residual of 1e-6
};

/// The most probable local correlations, given the whole image.
CorrelationMaps correlation_maps(const Image& image, const Prior& prior = {}, const MapOptions& options = {},
                                 Threads threads = {});

struct FilteredImage {
  Array<float> rho;  ///< (2, rows, cols), from the earlier pixels alone
  Image error;       ///< each pixel minus its prediction; 0 in the first row and column
  Image variance;    ///< that the filter expects of the error
};

/// The extended Kalman filter in raster order.
FilteredImage kalman(const Image& image, const Prior& prior = {});

inline constexpr int kMaxClasses = 32;

/// Clusters the values by k-means. Classes are numbered from the lowest values up.
Array<std::uint8_t> segment(const Array<float>& values, int classes = 2);

}  // namespace dimtarget::fields
