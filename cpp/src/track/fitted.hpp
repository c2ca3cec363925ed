#pragma once

// Written by `python bench/fit.py DATA paths`, from real thermal clips.

#include "track/paths.hpp"

namespace dimtarget::fitted {

inline constexpr PathTerms kPathInFrame{1.25, 1.06, -0.538, 4.26};
inline constexpr PathTerms kPathInChange{1.87, 1.12, -0.531, 3.23};

}  // namespace dimtarget::fitted
