#pragma once

#include <optional>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget {

struct Offer {
  Index to;
  double cost;  ///< below 0, which is the cost of staying alone
};

/// Gives each bidder one of its offers or none, and no item twice, at the least total cost.
/// Time grows with the tangles of competing offers, not with the number of items.
std::vector<std::optional<Index>> assign(const std::vector<std::vector<Offer>>& bidders, Index items);

}  // namespace dimtarget
