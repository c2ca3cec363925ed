#include "detect/merge.hpp"

#include <cmath>

#include "image/disc_index.hpp"

namespace dimtarget {
namespace {

bool same_sign(const Detection& a, const Detection& b) { return (a.amplitude > 0) == (b.amplitude > 0); }

double distance(const Detection& a, const Detection& b) { return std::hypot(a.row - b.row, a.col - b.col); }

bool covers(const Detection& target, const Detection& row) {
  return distance(target, row) < reach_of(target, same_sign(target, row));
}

}  // namespace

void sort_by_score(std::vector<Detection>& rows) {
  std::ranges::stable_sort(rows, std::greater{}, &Detection::score);
}

void add_unless_present(std::vector<Detection>& rows, const std::vector<Detection>& more) {
  DiscIndex reaches;
  for (const Detection& row : rows) reaches.add(row.row, row.col, reach_of(row, false));
  for (const Detection& row : more) {
    bool present = false;
    reaches.for_each_at(row.row, row.col, [&](Index i) {
      if (!covers(rows[i], row)) return;
      rows[i].score = std::max(rows[i].score, row.score);
      present = true;
    });
    if (!present) rows.push_back(row);
  }
  sort_by_score(rows);
}

void merge_across_planes(std::vector<Detection>& rows, double planes, double lobe_planes) {
  sort_by_score(rows);
  DiscIndex reaches;
  std::vector<Detection> kept;
  for (const Detection& row : rows) {
    bool beaten = false;
    reaches.for_each_at(row.row, row.col, [&](Index i) {
      const Detection& target = rows[i];
      const double apart = std::abs(target.plane - row.plane);
      // The filter across planes leaves a faint negative of the target, which has lobes of its own.
      const bool lobe = !same_sign(target, row) || std::abs(row.amplitude) < 0.3 * std::abs(target.amplitude);
      beaten |= (apart <= planes && covers(target, row)) ||
                (lobe && apart <= lobe_planes && distance(target, row) < reach_of(target, false));
    });
    reaches.add(row.row, row.col, reach_of(row, false));
    if (!beaten) kept.push_back(row);
  }
  rows = std::move(kept);
}

}  // namespace dimtarget
