#include "groups/shake.hpp"

#include "image/order.hpp"

namespace dimtarget::groups {
namespace {

constexpr Index kLeastTracks = 5;  // among fewer, the median is mostly one track's own motion

/// The median, shrunk to 0 where chance would explain it.
Position common_part(const std::vector<Position>& departures) {
  std::vector<double> values(departures.size());
  const auto median = [&](const auto& value) {
    std::ranges::transform(departures, values.begin(), value);
    return quantile(values, 0.5);
  };
  const Position middle{median([](Position x) { return x.real(); }),
                        median([](Position x) { return x.imag(); })};
  // For n normal departures of variance v on each axis, the median squared distance is v ln 4, and the
  // medians' squared error averages pi v / n. `chance` is twice that.
  const double chance = 4.5 * median([&](Position x) { return std::norm(x - middle); }) / std::ssize(values);
  return std::norm(middle) > chance ? middle * (1 - chance / std::norm(middle)) : Position();
}

}  // namespace

Shake::Shake(std::span<const History> histories, Reference reference) : reference_(reference) {
  if (std::ranges::count_if(histories, is_confirmed) < kLeastTracks) return;
  std::unordered_map<std::int64_t, std::vector<Position>> departures;
  for (const History& history : histories) {
    for (const Rows piece : pieces_of(history)) {
      Course course;
      for (const Detection* row : piece) course.add(row->frame, place_of(*row));
      for (const Detection* row : piece)
        departures[row->frame].push_back(place_of(*row) - course.at(row->frame));
    }
  }
  for (const auto& [frame, values] : departures) {
    if (std::ssize(values) >= kLeastTracks) by_frame_[frame] = common_part(values);
  }
}

Position Shake::place_of(const Detection& row) const {
  return position_of(row) -
         (reference_ == Reference::scene ? Position(row.pan_row, row.pan_col) : Position());
}

Position Shake::steadied(const Detection& row) const {
  const auto shake = by_frame_.find(row.frame);
  return place_of(row) - (shake == by_frame_.end() ? Position() : shake->second);
}

}  // namespace dimtarget::groups
