#include "objects/object_list.hpp"

#include <cmath>

namespace dimtarget {
namespace {

constexpr double kConvincingScore = 6.5;

/// How far from a round target other peaks are its own. Filters ring it with lobes of the other sign.
double reach_of(const Detection& target, bool same_sign) {
  const double sigma = target.size / kWidthPerSigma;
  return same_sign ? 1 + 2 * sigma : 3 + 4 * sigma;
}

/// An even ellipse ends 2 deviations from its centre. The filters' peaks may lie a little beyond.
bool covers(const Moments& moments, double down, double across, bool same_sign) {
  const double rim = same_sign ? 2 : 9, a = moments.down + rim, b = moments.across + rim, c = moments.both;
  return (b * down * down - 2 * c * down * across + a * across * across) < 6 * (a * b - c * c);
}

float sign_of(const Detection& row) { return row.amplitude > 0 ? 1 : -1; }

}  // namespace

ObjectList::Object* ObjectList::object_at(const Part& part) {
  return objects_.suppressor(part.row, part.col, [&](const Object& object) {
    const Detection& target = object.row;
    const double down = part.row - target.row, across = part.col - target.col,
                 distance = std::hypot(down, across);
    // A weak row must not take over a stronger target of a later search that merely passes by.
    if (target.score < std::min(part.score, kConvincingScore) && distance >= 2) return false;
    const bool same_sign = part.sign == sign_of(target) && !part.loose;
    return object.moments ? covers(*object.moments, down, across, same_sign)
                          : distance < reach_of(target, same_sign);
  });
}

std::optional<Index> ObjectList::owner(const Part& part) {
  const Object* object = object_at(part);
  return object ? std::optional(object->number) : std::nullopt;
}

bool ObjectList::absorb(const Part& part) {
  Object* object = object_at(part);
  if (object) object->row.score = std::max(object->row.score, part.score);
  return object != nullptr;
}

void ObjectList::add(const Detection& row, const std::optional<Moments>& moments) {
  const double radius = moments ? std::sqrt(6 * (moments->down + moments->across + 9)) : reach_of(row, false);
  objects_.keep({row, moments, count_++}, row.row, row.col, radius);
}

std::vector<Detection> ObjectList::rows() && {
  std::vector<Detection> rows;
  for (const Object& object : std::move(objects_).kept()) rows.push_back(object.row);
  sort_by_score(rows);
  return rows;
}

void sort_by_score(std::vector<Detection>& rows) {
  std::ranges::stable_sort(rows, std::greater{}, &Detection::score);
}

std::vector<Detection> joined(const std::vector<Detection>& rows, const std::vector<Detection>& more) {
  ObjectList all;
  for (const Detection& row : rows) all.add(row);
  for (const Detection& row : more) {
    if (!all.absorb({row.row, row.col, sign_of(row), row.score})) all.add(row);
  }
  return std::move(all).rows();
}

void merge_across_planes(std::vector<Detection>& rows, double planes, double lobe_planes) {
  sort_by_score(rows);
  Suppression<Detection> stronger;
  std::vector<Detection> kept;
  for (const Detection& row : rows) {
    const auto covers = [&](const Detection& target) {
      const double apart = std::abs(target.plane - row.plane);
      const double distance = std::hypot(target.row - row.row, target.col - row.col);
      const bool same_sign = sign_of(target) == sign_of(row);
      // The filter across planes leaves a faint negative of the target, which has lobes of its own.
      const bool lobe = !same_sign || std::abs(row.amplitude) < 0.3 * std::abs(target.amplitude);
      return (apart <= planes && distance < reach_of(target, same_sign)) ||
             (lobe && apart <= lobe_planes && distance < reach_of(target, false));
    };
    if (!stronger.suppressor(row.row, row.col, covers)) kept.push_back(row);
    stronger.keep(row, row.row, row.col, reach_of(row, false));
  }
  rows = std::move(kept);
}

}  // namespace dimtarget
