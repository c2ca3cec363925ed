#pragma once

#include "score/features.hpp"

namespace dimtarget {

inline constexpr int kFeaturesV1 = 125;

/// The features that verifiers of version 1 split on, as (peak, feature). Some rank a peak among all the
/// frame's others, so give all of one sign. The first is the score that those verifiers start from.
Array<float> describe_v1(const NoiseMap& noise, std::span<const Candidate> peaks);

}  // namespace dimtarget
