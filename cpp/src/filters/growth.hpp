#pragma once

// Choosing features: each rule tries the candidates in order, and skips those that the budget does not allow.

#include "filters/validation.hpp"

namespace dimtarget::filters {

struct Growth {
  std::vector<int> chosen;  ///< positions among the candidates; never empty
  std::vector<Trial> trials;
};

Growth take_affordable(const Trainer& trainer);
Growth grow_by_blocks(const Trainer& trainer, const BlockValidation& validation);
Growth grow_by_intervals(const Trainer& trainer);

}  // namespace dimtarget::filters
