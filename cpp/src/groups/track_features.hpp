#pragma once

#include "groups/shake.hpp"

namespace dimtarget::groups {

/// Version 1 has the first 20 features of version 2, and takes motion on the sensor, pan and all.
enum class FeatureVersion { v1 = 1, v2 = 2 };

Index feature_count(FeatureVersion version);

/// (pieces, features). Each piece has at least kConfirmedRows rows.
Array<float> piece_features(std::span<const Rows> pieces, const Shake& shake, FeatureVersion version);

/// Whether the tracks have `length` and `width`. Those of older tables are 0, and count as round.
bool have_extents(std::span<const History> histories);

}  // namespace dimtarget::groups
