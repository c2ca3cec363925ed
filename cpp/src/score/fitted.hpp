#pragma once

// Written by `python bench/fit.py DATA tables`, from real and simulated thermal frames.

#include <array>

#include "match/candidate.hpp"

namespace dimtarget::fitted {

/// From logistic fits of targets against false peaks.
inline constexpr ClutterWeights kPointWeights{.near = 0.45f, .isolation = 0.00f};
inline constexpr ClutterWeights kBlobWeights{.near = 0.86f, .isolation = 0.22f};

/// Heights over the clutter, and -log10 of the rate per pixel of a level at which false peaks exceed them.
inline constexpr std::array<double, 5> kRarities{3.3, 4, 4.5, 5, 6};
inline constexpr std::array<double, 5> kPointHeights{4.98, 6.04, 6.83, 7.75, 10.8};
inline constexpr std::array<std::array<double, 5>, 4> kBlobHeights{{
    {3.86, 5.33, 6.81, 9.17, 17.8},
    {3.9, 5.49, 7.31, 10.5, 28.1},
    {3.95, 5.68, 7.89, 11.9, 39.6},
    {3.96, 5.91, 8.08, 13.7, 62.3},
}};

/// In white noise the contrast has kBlobPeakDensity * u * exp(-u^2 / 2) peaks per pixel above u deviations.
inline constexpr double kBlobPeakDensity = 0.021;

}  // namespace dimtarget::fitted
