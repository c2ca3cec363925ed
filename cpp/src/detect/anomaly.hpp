#pragma once

#include "detect/bands.hpp"

namespace dimtarget {

/// With more bands than this, an anomaly is brighter in some and darker in others.
inline constexpr Index kMostBandsWithPolarity = 15;

/// How unlike its surroundings each pixel's spectrum is: the squared Mahalanobis length of its components
/// (RX). Each pixel is weighted by its `precision`, unless that is empty.
Image anomaly_distances(const BandImages& bands, const Image& precision);

/// Whether the distances are spread no wider than those of normal components, which are chi-square.
bool is_chi_square(const Image& distances, Index components);

/// An image to search like any other: the cube root of chi-square values, which is close to normal, and else
/// the square root, which is in proportion to a target's brightness.
Image as_searchable(Image distances, bool chi_square);

/// Gives rows found in the anomaly image the size of their spectral excess: its root mean square over the
/// bands, signed as the band mean. With `polarity`, drops the rows whose band mean clearly has the other
/// sign.
void measure_anomalies(const BandImages& bands, Polarity polarity, std::vector<Detection>& rows);

/// A score for each pixel, from its distance over that usual around it. Real scenes exceed a ratio z at a
/// rate of very roughly (1 + z)^-2, so it ranks pixels but is not a calibrated rate.
Image anomaly_scores(Image distances, Threads threads);

}  // namespace dimtarget
