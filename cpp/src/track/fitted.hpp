#pragma once

// Written by `python bench/fit.py DATA paths`, from real thermal clips.

#include "track/paths.hpp"

namespace dimtarget::fitted {

inline constexpr PathTerms kPathInFrame{1.02, 0.778, -0.343, 4.85};
inline constexpr PathTerms kPathInChange{2.17, 1.02, -0.515, 2.95};

}  // namespace dimtarget::fitted
