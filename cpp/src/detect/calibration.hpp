#pragma once

#include "dimtarget/options.hpp"

namespace dimtarget {

/// Throws unless the curve rises and was fitted to these scores, with these options.
void check_calibration(const Calibration& calibration, const Options& options);

/// The least score of the detector's own that meets `pfa`.
double least_own_score(const Options& options, double pfa);

/// Replaces the detector's own scores by those to report.
void apply_calibration(const Options& options, std::vector<Detection>& rows);

}  // namespace dimtarget
