#pragma once

#include "detect/candidate.hpp"
#include "detect/contrast_map.hpp"

namespace dimtarget {

/// Peaks whose contrast is at least `least` deviations of `noise`. With `guarded`, a rougher neighbourhood
/// raises the deviation.
Candidates scan_contrast_in_noise(const ContrastMap& map, const Noise& noise, bool guarded, double least,
                                  Threads threads);

/// Peaks whose contrast is at least `least` times a blend of the clutter near them, further off, and in the
/// whole frame.
Candidates scan_contrast_in_clutter(const ContrastMap& map, double least_variance, double least,
                                    Threads threads);

}  // namespace dimtarget
