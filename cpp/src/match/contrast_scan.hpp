#pragma once

#include "match/candidate.hpp"
#include "noise/noise_map.hpp"

namespace dimtarget {

inline constexpr float kContrastSigma = 1.1f;  ///< of the Gaussian spot that the contrast answers to best

/// The peaks of one level's contrast.
Candidates scan_contrast(const NoiseMap& noise, int depth, float sign, Gate gate, ClutterWeights weights,
                         Threads threads);

}  // namespace dimtarget
