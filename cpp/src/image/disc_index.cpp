#include "image/disc_index.hpp"

#include <utility>

namespace dimtarget {

void DiscIndex::add(double row, double col, double radius) {
  const auto chain = [&](Index i) { links_[i].next = std::exchange(heads_[slot(links_[i].square)], i); };
  const Index top = square_of(row - radius), left = square_of(col - radius);
  Rect{top, left, square_of(row + radius) - top + 1, square_of(col + radius) - left + 1}.for_each(
      [&](Index r, Index c) {
        links_.push_back({key(r, c), count_, -1});
        chain(std::ssize(links_) - 1);
      });
  ++count_;
  if (links_.size() < heads_.size()) return;
  heads_.assign(4 * heads_.size(), -1);
  for (Index i = 0; i < std::ssize(links_); ++i) chain(i);
}

}  // namespace dimtarget
