#pragma once

// Written by `python bench/fit.py DATA tables`, from real and simulated thermal frames.

#include <array>

#include "match/candidate.hpp"

namespace dimtarget::fitted {

/// From logistic fits of targets against false peaks.
inline constexpr ClutterWeights kPointWeights{.near = 0.00f, .isolation = 0.00f};
inline constexpr ClutterWeights kBlobWeights{.near = 0.66f, .isolation = 0.15f};

/// Heights over the clutter, and -log10 of the rate per pixel of a level at which false peaks exceed them.
inline constexpr std::array<double, 5> kRarities{3.3, 4, 4.5, 5, 6};
inline constexpr std::array<double, 5> kPointHeights{5.23, 6.4, 7.29, 8.38, 12.5};
inline constexpr std::array<std::array<double, 5>, 4> kBlobHeights{{
    {4.02, 5.41, 6.8, 9.04, 16.4},
    {4.07, 5.6, 7.2, 9.95, 23.5},
    {4.17, 5.78, 7.64, 10.7, 29.7},
    {4.19, 6.02, 7.77, 11.7, 44.6},
}};

/// In white noise the contrast has kBlobPeakDensity * u * exp(-u^2 / 2) peaks per pixel above u deviations.
inline constexpr double kBlobPeakDensity = 0.021;

}  // namespace dimtarget::fitted
