#pragma once

#include "image/disc_index.hpp"

namespace dimtarget {

/// Greedy non-maximum suppression. Go through the items from the strongest down: one that has a `suppressor`
/// is part of that, and one that has none is kept.
template <class Item>
class Suppression {
 public:
  /// The item can suppress nothing that lies beyond `radius`.
  void keep(Item item, double row, double col, double radius) {
    kept_.push_back(std::move(item));
    discs_.add(row, col, radius);
  }

  /// The first item kept for which covers(item) holds, or null. Valid until the next is kept.
  template <class Covers>
  Item* suppressor(double row, double col, const Covers& covers) {
    Index first = std::ssize(kept_);
    discs_.for_each_at(row, col, [&](Index i) {
      if (i < first && covers(kept_[i])) first = i;
    });
    return first < std::ssize(kept_) ? &kept_[first] : nullptr;
  }

  std::vector<Item> kept() && { return std::move(kept_); }

 private:
  std::vector<Item> kept_;
  DiscIndex discs_;
};

}  // namespace dimtarget
