#pragma once

// Written by `python bench/fit.py DATA tables`, from real and simulated thermal frames. The weights come from
// logistic fits of targets against false peaks.

#include "score/first_score.hpp"

namespace dimtarget::fitted {

inline constexpr ClutterTables kStills{
    .point_weights = {.near = 0.46f, .isolation = 0.00f},
    .blob_weights = {.near = 0.87f, .isolation = 0.23f},
    .points = {4.97, 6.03, 6.82, 7.74, 9.64},
    .blobs = {{
        {3.82, 5.3, 6.79, 9.16, 14.5},
        {3.87, 5.47, 7.29, 10.5, 18.6},
        {3.9, 5.64, 7.87, 11.9, 26.3},
        {3.92, 5.87, 8.05, 14, 48.3},
    }},
};

inline constexpr ClutterTables kChanges{
    .point_weights = {.near = 0.60f, .isolation = 0.00f},
    .blob_weights = {.near = 0.27f, .isolation = 0.24f},
    .points = {3.44, 4.84, 5.74, 6.74, 8.11},
    .blobs = {{
        {0.589, 4.34, 5.23, 6.35, 8.75},
        {3.48, 4.86, 6.17, 7.61, 10.9},
        {3.64, 5.4, 7.06, 9.99, 16.6},
        {3.46, 5.75, 9.65, 13.9, 20.5},
    }},
};

/// In white noise the contrast has kBlobPeakDensity * u * exp(-u^2 / 2) peaks per pixel above u deviations.
inline constexpr double kBlobPeakDensity = 0.022;

}  // namespace dimtarget::fitted
