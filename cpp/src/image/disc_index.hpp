#pragma once

#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "image/rect.hpp"

namespace dimtarget {

/// Finds the discs that may cover a point, in time that does not grow with their number.
class DiscIndex {
 public:
  /// Discs are numbered in the order they are added.
  void add(double row, double col, double radius) {
    const Index top = bucket(row - radius), left = bucket(col - radius);
    Rect{top, left, bucket(row + radius) - top + 1, bucket(col + radius) - left + 1}.for_each(
        [&](Index r, Index c) {
          Index& head = heads_.try_emplace(key(r, c), -1).first->second;
          links_.push_back({count_, head});
          head = std::ssize(links_) - 1;
        });
    ++count_;
  }

  /// Calls visit(number) for every disc that covers the point, and some that do not.
  template <class Visit>
  void for_each_at(double row, double col, const Visit& visit) const {
    const auto head = heads_.find(key(bucket(row), bucket(col)));
    if (head == heads_.end()) return;
    for (Index link = head->second; link >= 0; link = links_[link].next) visit(links_[link].disc);
  }

 private:
  struct Link {
    Index disc, next;
  };

  static Index bucket(double position) { return static_cast<Index>(std::floor(position / 16)); }
  static std::uint64_t key(Index r, Index c) { return r * std::uint64_t{0x9E3779B97F4A7C15} + c; }

  std::unordered_map<std::uint64_t, Index> heads_;
  std::vector<Link> links_;
  Index count_ = 0;
};

}  // namespace dimtarget
