#include "groups/neighbours.hpp"

namespace dimtarget::groups {
namespace {

double along(Position position, bool by_row) { return by_row ? position.real() : position.imag(); }

/// Puts the median in the middle, and does the same to each half along the other axis.
void arrange(std::span<Sighting> part, bool by_row) {
  if (part.size() < 2) return;
  const std::size_t middle = part.size() / 2;
  std::ranges::nth_element(part, part.begin() + middle, {}, [&](const Sighting& one) {
    return std::tuple(along(one.position, by_row), along(one.position, !by_row), one.track);
  });
  arrange(part.first(middle), !by_row);
  arrange(part.subspan(middle + 1), !by_row);
}

}  // namespace

Neighbours::Neighbours(std::span<Sighting> sightings, double distance)
    : tree_(sightings), squared_limit_(distance * distance) {
  arrange(sightings, true);
}

std::span<const Neighbours::Found> Neighbours::of(const Sighting& centre) {
  found_.clear();
  search(tree_, true, centre);
  return found_;
}

bool Neighbours::would_keep(double squared_distance) const {
  return std::ssize(found_) < kMost ? squared_distance <= squared_limit_
                                    : squared_distance < found_.back().squared_distance;
}

void Neighbours::search(std::span<const Sighting> part, bool by_row, const Sighting& centre) {
  if (part.empty()) return;
  const std::size_t middle = part.size() / 2;
  const Sighting& node = part[middle];
  const Position offset = centre.position - node.position;
  const double past = along(offset, by_row), squared = std::norm(offset);
  auto near = part.first(middle), far = part.subspan(middle + 1);
  if (past > 0 || (past == 0 && along(offset, !by_row) > 0)) std::swap(near, far);
  search(near, !by_row, centre);
  if (node.track != centre.track && would_keep(squared)) {
    if (std::ssize(found_) == kMost) found_.pop_back();
    found_.insert(std::ranges::upper_bound(found_, squared, {}, &Found::squared_distance), {squared, &node});
  }
  if (would_keep(past * past)) search(far, !by_row, centre);
}

}  // namespace dimtarget::groups
