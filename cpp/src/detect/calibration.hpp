#pragma once

#include "dimtarget/options.hpp"

namespace dimtarget {

/// Throws unless the curve rises and was fitted with these options.
void check_calibration(const Calibration& calibration, const Options& options);

/// The least score of the detector's own that meets `options.pfa`.
double least_own_score(const Options& options);

/// The score to report for one of the detector's own.
double reported_score(const Options& options, double own_score);

}  // namespace dimtarget
