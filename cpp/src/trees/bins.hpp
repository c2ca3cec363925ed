#pragma once

#include <cstdint>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget::trees {

inline constexpr int kMaxBins = 256;

/// A split variable, with each sample's value reduced to its quantile bin.
struct Binned {
  /// The values are finite. Few distinct values get a bin each.
  Binned(const float* values, Index count, int bins);
  Binned() = default;

  std::vector<float> thresholds;    ///< ascending; bin b holds what is above b of them
  std::vector<std::uint8_t> codes;  ///< the bin of each sample
};

}  // namespace dimtarget::trees
