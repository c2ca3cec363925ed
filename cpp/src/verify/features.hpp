#pragma once

#include "verify/review.hpp"

namespace dimtarget::verify {

/// Saved verifiers split on features by position, so any change to them needs a new version.
inline constexpr int kFeatureVersion = 1;
inline constexpr int kFeatures = 125;
inline constexpr int kOwnScore = 0;  ///< the position of the detector's own score

/// Describes each peak, as (peak, feature). The features are finite ratios, which the frame's gain and level
/// do not change.
Array<float> describe(const Searched& frame, std::span<const Candidate> peaks);

}  // namespace dimtarget::verify
