#include "track/assignment.hpp"

#include <cmath>
#include <queue>

namespace dimtarget {

// Successive shortest augmenting paths, with a price on each item that keeps the reduced costs from falling
// below 0. Item `items + b` is bidder b staying alone.
std::vector<std::optional<Index>> assign(const std::vector<std::vector<Offer>>& bidders, Index items) {
  struct Item {
    double price = 0, paid = 0;  // `paid` is the holder's cost
    Index holder = -1;
    double distance = HUGE_VAL, cost = 0;  // of the best route so far, and of its last offer
    Index from = -1;
    bool settled = false;
  };
  std::vector<Item> all(items + bidders.size());
  std::vector<Index> held(bidders.size(), -1), touched;
  for (Index start = 0; start < std::ssize(bidders); ++start) {
    using Entry = std::pair<double, Index>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
    const auto bid = [&](Index bidder, const Offer& offer, double so_far) {
      Item& item = all[offer.to];
      const double distance = so_far + offer.cost + item.price;
      if (item.settled || distance >= item.distance) return;
      if (item.from < 0) touched.push_back(offer.to);
      item.distance = distance, item.cost = offer.cost, item.from = bidder;
      open.emplace(distance, offer.to);
    };
    Index last = -1;
    for (auto [bidder, so_far] = std::pair(start, 0.0); bidder >= 0;) {
      for (const Offer& offer : bidders[bidder]) bid(bidder, offer, so_far);
      bid(bidder, {items + bidder, 0}, so_far);
      while (all[open.top().second].settled) open.pop();
      last = open.top().second;
      Item& item = all[last];
      item.settled = true;
      bidder = item.holder;
      so_far = item.distance - item.paid - item.price;
    }
    const double length = all[last].distance;
    for (Index next = last; next >= 0;) {
      Item& item = all[next];
      item.holder = item.from, item.paid = item.cost;
      std::swap(next, held[item.from]);
    }
    for (const Index i : touched) {
      Item& item = all[i];
      item = {item.price + (item.settled ? length - item.distance : 0), item.paid, item.holder};
    }
    touched.clear();
  }
  std::vector<std::optional<Index>> chosen(bidders.size());
  for (std::size_t b = 0; b < chosen.size(); ++b) {
    if (held[b] < items) chosen[b] = held[b];
  }
  return chosen;
}

}  // namespace dimtarget
