#pragma once

#include <cstdint>
#include <vector>

#include "image/rect.hpp"

namespace dimtarget {

/// Finds the discs that may cover a point, in time that does not grow with their number.
class DiscIndex {
 public:
  /// Discs are numbered in the order they are added.
  void add(double row, double col, double radius);

  /// Calls visit(number) once for every disc that covers the point, and for some that do not.
  template <class Visit>
  void for_each_at(double row, double col, const Visit& visit) const {
    const std::uint64_t square = key(square_of(row), square_of(col));
    for (Index i = heads_[slot(square)]; i >= 0; i = links_[i].next) {
      if (links_[i].square == square) visit(links_[i].disc);
    }
  }

 private:
  /// One disc in one square of 16 pixels. Links with the same hash form a chain.
  struct Link {
    std::uint64_t square;
    Index disc, next;
  };

  static Index square_of(double position) {
    return static_cast<Index>(std::fmin(std::fmax(position, -1e12), 1e12) + 0x1p40) >> 4;
  }
  static std::uint64_t key(Index r, Index c) {
    return (r * std::uint64_t{0x9E3779B97F4A7C15} + c) * 0x9E3779B97F4A7C15;
  }
  std::size_t slot(std::uint64_t square) const { return square >> 32 & (heads_.size() - 1); }

  std::vector<Index> heads_ = std::vector<Index>(64, -1);
  std::vector<Link> links_;
  Index count_ = 0;
};

}  // namespace dimtarget
