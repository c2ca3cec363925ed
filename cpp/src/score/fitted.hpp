#pragma once

// Written by `python bench/fit.py DATA tables`, from real and simulated thermal frames. The weights come from
// logistic fits of targets against false peaks.

#include "score/first_score.hpp"

// clang-format off
namespace dimtarget::fitted {

inline constexpr ClutterTables kStills{
    .point_weights = {.near = 0.42f, .isolation = 0.00f},
    .blob_weights = {.near = 0.89f, .isolation = 0.18f},
    .points = {5.01, 6.06, 6.85, 7.78, 9.72},
    .blobs = {{
        {4.06, 5.45, 6.94, 9.32, 14.8},
        {4.02, 5.63, 7.46, 10.6, 19.1},
        {4.06, 5.83, 8.09, 12.2, 26.6},
        {4.08, 6.07, 8.29, 14.9, 48.7},
    }},
};

inline constexpr ClutterTables kChanges{
    .point_weights = {.near = 0.73f, .isolation = 0.00f},
    .blob_weights = {.near = 0.03f, .isolation = 0.08f},
    .points = {3.78, 4.88, 5.77, 6.73, 8.08},
    .blobs = {{
        {3.52, 4.51, 5.42, 6.56, 8.83},
        {3.62, 5.01, 6.32, 7.93, 11.7},
        {3.76, 5.58, 7.29, 10.1, 17.3},
        {3.61, 6.31, 9.93, 14.5, 22.3},
    }},
};

/// In white noise the contrast has kBlobPeakDensity * u * exp(-u^2 / 2) peaks per pixel above u deviations.
inline constexpr double kBlobPeakDensity = 0.022;

}  // namespace dimtarget::fitted
