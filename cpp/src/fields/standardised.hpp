#pragma once

#include "dimtarget/fields_hidden.hpp"
#include "fields/checks.hpp"
#include "fields/moments.hpp"

namespace dimtarget::fields {

inline void check(const Prior& prior) {
  if (prior.rho) correlations(*prior.rho, 2, "rho");
  require_correlation(prior.hidden_rho, "hidden_rho");
  require_within(prior.spread, 1e-6, 100, "spread");
  require_finite(prior.mean.value_or(0), "mean");
}

inline float clamped_rho(double rho) { return std::clamp(rho, -kMaxLocalRho, kMaxLocalRho); }

enum class Gaps { refused, kept };

/// An image with zero mean and unit variance (all zero if it was constant), and the prior's correlations.
struct Standardised {
  Image values;
  double deviation = 0;
  PerAxis rho;

  Standardised(const Image& image, const Prior& prior, Gaps gaps = Gaps::refused) : values(image.shape()) {
    require_plane(image, "the image");
    if (gaps == Gaps::refused) require_all_finite(image, "the image");
    check(prior);
    const double mean =
        prior.mean ? *prior.mean : average_present(image.size(), [&](Index i) { return image[i]; });
    deviation = std::sqrt(
        average_present(image.size(), [&](Index i) { return (image[i] - mean) * (image[i] - mean); }));
    require(!std::isnan(deviation), "the image has no finite pixel");
    const double gain = deviation > 0 ? 1 / deviation : 0;
    for (Index i = 0; i < image.size(); ++i) values[i] = (image[i] - mean) * gain;
    rho = prior.rho
              ? per_axis(*prior.rho, 2, "rho")
              : PerAxis{clamped_rho(lagged_product(values, 1, 0)), clamped_rho(lagged_product(values, 0, 1))};
  }
};

}  // namespace dimtarget::fields
